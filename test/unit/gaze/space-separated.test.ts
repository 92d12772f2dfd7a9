// Tables as R and NumPy write them by default.
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import inspect from '../../../src/main/gaze/inspect.ts';
import { readTable } from '../../../src/main/io/tables/read-table.ts';
import { TestWorkspace, root } from '../../helpers/workspace.ts';

const workspace = new TestWorkspace();
afterAll(() => workspace.remove());

const COLUMNS = { image: { names: ['image'] }, x: { names: ['x'] } };

async function readCells(content: string) {
  const { rows, position } = await readTable(workspace.write('table.txt', content), COLUMNS);
  return rows.map(({ cells }) => [cells[position.image], cells[position.x]]);
}

test('case space-separated-table: 3 fixations of 1 participant', async () => {
  const file = join(root, 'test', 'cases', 'space-separated-table', 'fixations.txt');
  expect(await inspect({ file }, null, () => undefined)).toMatchObject({
    participants: 1,
    fixations: 3,
    images: ['harbour.png'],
  });
});

test.each(
  Object.entries({
    'row names of a subset': '"image" "x"\n"4" "a.png" 10\n"9" "b.png" 20\n',
    'unquoted row names': 'image x\n1 a.png 10\n2 b.png 20\n',
    'row names and tabs': 'image\tx\n1\ta.png\t10\n2\tb.png\t20\n',
    'row names and commas': '"image","x"\n"1","a.png",10\n"2","b.png",20\n',
    'aligned columns': '  image    x\n  a.png   10\n\n  b.png   20  \n',
    'a header in a comment': '# image x\na.png 10\n# end of block\nb.png 20',
    'commas, under a title that names the columns': 'The image and x\nimage,x\na.png,10\nb.png,20\n',
  }),
)('reads a table with %s', async (_, content) => {
  expect(await readCells(content)).toEqual([
    ['a.png', '10'],
    ['b.png', '20'],
  ]);
});

test('a quoted cell keeps its spaces and escaped quotation marks', async () => {
  expect(await readCells('"image" "x"\n"the \\"bay\\", 2.png" 10\n')).toEqual([['the "bay", 2.png', '10']]);
});

test.each([
  ['image x y\na.png 10 5\nb.png 20\n', 'line 3: the row has 2 cells separated by spaces, and the header 3'],
  ['x,image\n1,a.png,extra\n2,b.png,extra\n', 'line 2: the row has 3 cells and the header 2'],
])('a row whose cells would shift is rejected (%#)', (content, message) =>
  expect(readCells(content)).rejects.toThrow(message),
);
