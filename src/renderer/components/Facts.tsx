import { Table } from '@mantine/core';
import type { ReactNode } from 'react';

export function Facts({ rows }: { rows: [name: string, value: string][] }): ReactNode {
  return (
    <Table fz="sm" horizontalSpacing={0} verticalSpacing={5}>
      <Table.Tbody>
        {rows.map(([name, value], index) => (
          <Table.Tr key={index}>
            <Table.Th scope="row" fw={400} c="dimmed" className="message">
              {name}
            </Table.Th>
            <Table.Td ta="right" className="message">
              {value}
            </Table.Td>
          </Table.Tr>
        ))}
      </Table.Tbody>
    </Table>
  );
}
