// The manual is bundled with the application, so that it works offline.

/** Keys `files` by their path relative to docs/, without the extension `.md`. */
function indexByDocsPath(files: Record<string, string>): Map<string, string> {
  return new Map(
    Object.entries(files).map(([path, value]) => [path.replace(/^.*\/docs\//, '').replace(/\.md$/, ''), value]),
  );
}

export const MANUAL_PAGES = indexByDocsPath(
  import.meta.glob<string>('../../../docs/*.md', { query: '?raw', import: 'default', eager: true }),
);
export const MANUAL_IMAGE_URLS = indexByDocsPath(
  import.meta.glob<string>('../../../docs/images/**/*', { query: '?url', import: 'default', eager: true }),
);

/** Returns the anchor that GitHub gives `heading`, so that links work both there and in the application. */
export function formatAnchor(heading: string): string {
  return heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, '')
    .replaceAll(' ', '-');
}

/** Returns the Markdown of the level-2 section `anchor` up to its first subsection, with a link to the whole section. */
export function getSectionSummary(page: string, anchor: string): string {
  const sections = MANUAL_PAGES.get(page)?.split(/^(?=## )/m) ?? [];
  const section = sections.find((text) => formatAnchor(text.slice(3, text.indexOf('\n'))) === anchor);
  return section ? `${section.split(/^### /m)[0].trimEnd()} [More](#${anchor})\n` : '';
}
