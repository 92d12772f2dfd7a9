/** A division of the test images into subgroups. It is saved in manifests and hashed into step keys. */
export interface Split {
  name: string;
  /** `images` are indices into the test images. An image whose metadata cell is empty is in no level. */
  levels: { name: string; title: string; images: number[] }[];
  /** An exploratory split is reported with intervals, and is not tested. */
  isExploratory?: true;
}
