import { ActionIcon, Table, Text } from '@mantine/core';
import { IconQuote } from '@tabler/icons-react';
import { Fragment, useState, type ReactNode } from 'react';
import { Sentence } from '../../../shared/figures/Sentence.tsx';
import type { StudyReport } from '../../api.ts';

type ReportTable = StudyReport['tables'][number];

export const hasSentences = ({ rows }: ReportTable): boolean => rows.some(({ sentence }) => sentence);

export function TestTable({ table }: { table: ReportTable }): ReactNode {
  const { title, columns, rows } = table;
  const [selectedRowIndex, setSelectedRowIndex] = useState(0);
  const expandedRowIndex = hasSentences(table) ? selectedRowIndex : null;
  return (
    <Table aria-label={title} verticalSpacing={4} horizontalSpacing={6} fz={13}>
      <Table.Thead>
        <Table.Tr>
          {[...columns, ...(expandedRowIndex === null ? [] : ['APA'])].map((heading) => (
            <Table.Th key={heading}>{heading}</Table.Th>
          ))}
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>
        {rows.map(({ cells, stressed: boldColumnIndex, sentence }, rowIndex) => (
          <Fragment key={rowIndex}>
            <Table.Tr
              onClick={() => setSelectedRowIndex(rowIndex)}
              bg={rowIndex === expandedRowIndex ? 'var(--sunken)' : undefined}
              style={{ cursor: expandedRowIndex === null ? undefined : 'pointer' }}
            >
              {cells.map((cell, columnIndex) => (
                <Table.Td key={columnIndex} fw={columnIndex === boldColumnIndex ? 700 : undefined}>
                  <Sentence text={cell} />
                </Table.Td>
              ))}
              {expandedRowIndex !== null && (
                <Table.Td>
                  <ActionIcon
                    size="sm"
                    variant="subtle"
                    color="gray"
                    c="var(--mantine-color-text)"
                    aria-label="Show the sentence"
                    aria-expanded={rowIndex === expandedRowIndex}
                  >
                    <IconQuote size={14} />
                  </ActionIcon>
                </Table.Td>
              )}
            </Table.Tr>
            {rowIndex === expandedRowIndex && (
              <Table.Tr bg="var(--sunken)">
                <Table.Td colSpan={columns.length + 1}>
                  <Text size="sm" ff="serif" style={{ userSelect: 'all' }}>
                    <Sentence text={sentence || 'These data do not allow this test.'} />
                  </Text>
                </Table.Td>
              </Table.Tr>
            )}
          </Fragment>
        ))}
      </Table.Tbody>
    </Table>
  );
}
