// The report as one self-contained HTML file, laid out for printing on A4.
import { Fragment, type ReactNode } from 'react';
import { Sentence } from '../../shared/figures/Sentence.tsx';
import type { StudyReport } from './study-report.ts';
import type { TestTable } from './test-tables.ts';

const STYLE = `
  @page { size: A4; margin: 16mm 15mm; }
  body { max-width: 180mm; margin: 12mm auto; font: 10.5pt/1.45 Helvetica, Arial, sans-serif; color: #212529; }
  h1 { font-size: 20pt; margin-bottom: 2mm; }
  h2 { font-size: 14pt; margin: 9mm 0 2mm; }
  h3 { font-size: 11pt; margin: 6mm 0 1mm; }
  h2, h3, .caption { break-after: avoid; }
  p, ul { margin: 1mm 0 2mm; overflow-wrap: anywhere; }
  figure { margin: 0 0 8mm; break-inside: avoid; }
  img { display: block; max-width: 100%; max-height: 235mm; }
  figcaption, .caption { font-size: 9pt; color: #495057; }
  table { width: 100%; border-collapse: collapse; font-size: 8pt; font-variant-numeric: tabular-nums; }
  th, td { padding: 1mm 1.5mm 1mm 0; text-align: left; }
  th { border-bottom: 1px solid; }
  tbody { break-inside: avoid; border-bottom: 1px solid #dee2e6; }
  .sentence td { padding-top: 0; color: #495057; }
  .stamp { color: #a61e4d; font-weight: bold; }
  @media print { body { margin: 0; } }`;

function TestTableSection({ title, caption, columns, rows }: TestTable): ReactNode {
  return (
    <section>
      <h3>{title}</h3>
      <p className="caption">{caption}</p>
      <table>
        <thead>
          <tr>
            {columns.map((heading) => (
              <th key={heading}>{heading}</th>
            ))}
          </tr>
        </thead>
        {rows.map(({ cells, stressed, sentence }, rowIndex) => (
          <tbody key={rowIndex}>
            <tr>
              {cells.map((cell, columnIndex) => (
                <td
                  key={columnIndex}

                  style={{ fontWeight: columnIndex === stressed ? 700 : undefined }}
                >
                  <Sentence text={cell} />
                </td>
              ))}
            </tr>
            {sentence && (
              <tr className="sentence">
                <td colSpan={columns.length}>
                  <Sentence text={sentence} />
                </td>
              </tr>
            )}
          </tbody>
        ))}
      </table>
    </section>
  );
}

function ListSection({ title, lines }: { title: string; lines: string[] }): ReactNode {
  if (lines.length === 0) return null;
  return (
    <>
      <h2>{title}</h2>
      <ul>
        {lines.map((line) => (
          <li key={line}>
            <Sentence text={line} />
          </li>
        ))}
      </ul>
    </>
  );
}

/** `figureSvgs` holds the SVG markup of each of `report.figures`. */
export function ReportPage({ report, figureSvgs }: { report: StudyReport; figureSvgs: string[] }): ReactNode {
  const { name, watermark, findings, notes, figures, tables, methods } = report;
  return (
    <html lang="en">
      <head>
        <meta charSet="utf-8" />
        <meta
          httpEquiv="Content-Security-Policy"
          content="default-src 'none'; img-src data:; style-src 'unsafe-inline'"
        />
        <title>{name}</title>
        <style>{STYLE}</style>
      </head>
      <body>
        <h1>{name}</h1>
        {watermark && <p className="stamp">{watermark}</p>}
        <ListSection title="Findings" lines={findings} />
        <ListSection title="Warnings" lines={notes} />
        {figures.length > 0 && <h2>Figures</h2>}
        {figures.map(({ name: fileName, title, caption }, figureIndex) => (
          <figure key={fileName}>
            <img
              alt={title}
              src={`data:image/svg+xml;base64,${Buffer.from(figureSvgs[figureIndex]).toString('base64')}`}
            />
            <figcaption>
              <b>{title}.</b> {caption}
            </figcaption>
          </figure>
        ))}
        <h2>Methods</h2>
        {methods.map(({ title, text }) => (
          <Fragment key={title}>
            <h3>{title}</h3>
            <p>{text}</p>
          </Fragment>
        ))}
        {tables.length > 0 && <h2>Tables</h2>}
        {tables.map((table) => (
          <TestTableSection key={table.title} {...table} />
        ))}
      </body>
    </html>
  );
}
