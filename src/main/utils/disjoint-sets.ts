/** Union-find over the indices from 0 to `size` - 1. The root of a set is its smallest index. */
export class DisjointSets {
  private readonly parents: Int32Array;

  constructor(size: number) {
    this.parents = Int32Array.from({ length: size }, (_, index) => index);
  }

  findRoot(index: number): number {
    const { parents } = this;
    let current = index;
    while (parents[current] !== current) {
      parents[current] = parents[parents[current]];
      current = parents[current];
    }
    return current;
  }

  mergeSets(firstIndex: number, secondIndex: number): void {
    const firstRoot = this.findRoot(firstIndex);
    const secondRoot = this.findRoot(secondIndex);
    this.parents[Math.max(firstRoot, secondRoot)] = Math.min(firstRoot, secondRoot);
  }
}
