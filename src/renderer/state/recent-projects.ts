const MAX_RECENT_PROJECT_COUNT = 6;

export function loadRecentProjects(): string[] {
  return JSON.parse(localStorage.getItem('recent') ?? '[]') as string[];
}

export function addRecentProject(path: string): void {
  const otherPaths = loadRecentProjects().filter((otherPath) => otherPath !== path);
  localStorage.setItem('recent', JSON.stringify([path, ...otherPaths].slice(0, MAX_RECENT_PROJECT_COUNT)));
}
