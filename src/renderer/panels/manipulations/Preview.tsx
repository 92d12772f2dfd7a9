import { useEffect, useRef, type CSSProperties, type ReactNode } from 'react';
import type { ImageRequest } from '../../api.ts';
import { ImageLoadError } from '../../components/ImageLoadError.tsx';
import { usePreviewImage } from './use-preview-image.ts';

interface Props {
  request: ImageRequest;
  label: string;
  /** The image's width divided by its height. */
  aspect: number;
  /** They are rendered above the image. */
  children?: ReactNode;
}

export function Preview({ request, label, aspect, children }: Props): ReactNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  const { image, isCurrent } = usePreviewImage(request);
  const hasFailed = image?.content === null;
  useEffect(() => {
    if (!image?.content?.size) return;
    void createImageBitmap(image.content).then((bitmap) => {
      if (canvas.current) Object.assign(canvas.current, { width: bitmap.width, height: bitmap.height });
      canvas.current?.getContext('2d')?.drawImage(bitmap, 0, 0);
      bitmap.close();
    });
  }, [image]);
  return (
    <div
      className="layers"
      style={{ aspectRatio: aspect, '--aspect': aspect } as CSSProperties}
      role={children || hasFailed ? 'group' : 'img'}
      aria-label={label}
      aria-busy={!isCurrent}
    >
      <canvas ref={canvas} />
      {hasFailed && <ImageLoadError message={image.errorMessage} />}
      {children}
    </div>
  );
}
