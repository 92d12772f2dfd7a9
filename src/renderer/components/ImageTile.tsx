import { useEffect, useState, type ReactNode } from 'react';
import { getFileName } from '../format.ts';

const LOAD_DELAY_MS = 120;

interface Props {
  path: string;
  caption: string;
  src: string;
  isChosen: boolean;
  isFaded?: boolean;
  /** Whether to delay the thumbnail's request, because fast scrolling may remove the tile before it is seen. */
  defersLoading: boolean;
  onClick: () => void;
}

/** Uses DOM elements, because dozens of tiles re-render at each key or scroll event and Mantine's are several times slower. */
export function ImageTile({ path, caption, src, isChosen, isFaded, defersLoading, onClick }: Props): ReactNode {
  // A dragged scroll bar passes 1,000 images per second, and requesting them all would stall the window.
  const [isDeferred, setIsDeferred] = useState(defersLoading);
  useEffect(() => {
    const timer = setTimeout(() => setIsDeferred(false), LOAD_DELAY_MS);
    return () => clearTimeout(timer);
  }, []);
  return (
    <button className="choice image-tile" tabIndex={-1} title={path} aria-current={isChosen} onClick={onClick}>
      {isDeferred ? (
        <span className="thumbnail" aria-busy />
      ) : (
        <img className="thumbnail" style={{ opacity: isFaded ? 0.25 : 1 }} alt="" draggable={false} src={src} />
      )}
      <span className="fill">
        <b>{getFileName(path)}</b>
        <small>{caption}</small>
      </span>
    </button>
  );
}
