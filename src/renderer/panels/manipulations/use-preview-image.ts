import { useEffect, useState } from 'react';
import { fetchImage, buildImageUrl, type ImageRequest } from '../../api.ts';
import { useLiveStore } from '../../state/live.ts';

export interface PreviewImage {
  url: string;
  /** It is null if the core could not render the image, and `errorMessage` then gives the reason. */
  content: Blob | null;
  errorMessage: string;
}

/**
 * Fetches one image at a time and skips the requests that were superseded meanwhile, so that a dragged slider builds
 * up no backlog. The previous image is returned until the next has loaded.
 */
export function usePreviewImage(request: ImageRequest): { image: PreviewImage | null; isCurrent: boolean } {
  const requestedUrl = buildImageUrl(
    request,
    useLiveStore(({ revision }) => revision),
  );
  const [image, setImage] = useState<PreviewImage | null>(null);
  const [url, setUrl] = useState(requestedUrl);
  if (url !== requestedUrl && image?.url === url) setUrl(requestedUrl);
  useEffect(() => {
    fetchImage(url).then(
      (content) => setImage({ url, content, errorMessage: '' }),
      (error: unknown) => setImage({ url, content: null, errorMessage: (error as Error).message }),
    );
  }, [url]);
  return { image, isCurrent: image?.url === requestedUrl };
}
