import { Group, Stack, Text, TextInput } from '@mantine/core';
import { useElementSize, useMergedRef, useWindowEvent } from '@mantine/hooks';
import { IconSearch } from '@tabler/icons-react';
import { useVirtualizer } from '@tanstack/react-virtual';
import { useEffect, useEffectEvent, useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import { buildImageUrl, type ImageRequest } from '../api.ts';
import { useWorkspace } from '../state/workspace.ts';
import { ImageTile } from './ImageTile.tsx';

interface ImageItem {
  id: string;
  path: string;
}

interface Props<Item extends ImageItem> {
  images: Item[];
  chosen?: Item;
  caption: (image: Item) => string;
  /** `grid` (full images) and `squares` (central squares) fill the panel, and `list` is a side column. */
  layout: keyof typeof LAYOUTS;
  isFaded?: (image: Item) => boolean;
  /** It is called when an image is clicked or Enter is pressed. */
  onOpen?: () => void;
  /** Whether the arrow keys move the selection from anywhere in the panel. */
  followsKeys?: boolean;
  thumbnail?: (image: Item) => ImageRequest;
  /** Filter controls, which are rendered beside the search field. */
  children?: ReactNode;
}

const LAYOUTS = {
  grid: { minColumnWidth: 140, rowHeight: 152 },
  squares: { minColumnWidth: 122, rowHeight: 164 },
  list: { minColumnWidth: Infinity, rowHeight: 56 },
} as const;

/** The list is virtualised, so it is as fast with 50,000 images as with 50. The arrow keys move the selection. */
export function ImageChooser<Item extends ImageItem>(props: Props<Item>): ReactNode {
  const { chooseImage, imageId } = useWorkspace();
  const {
    images,
    chosen = { id: imageId },
    caption,
    layout,
    isFaded,
    onOpen,
    followsKeys,
    thumbnail,
    children,
  } = props;
  const [search, setSearch] = useState('');
  const scrollContainer = useRef<HTMLDivElement>(null);
  const { ref: sizeRef, width } = useElementSize<HTMLDivElement>();
  const { minColumnWidth, rowHeight } = LAYOUTS[layout];
  const columnCount = Math.max(1, Math.floor(width / minColumnWidth));
  const searchText = search.toLowerCase();
  const matchingImages = searchText
    ? images.filter((image) => `${image.path} ${caption(image)}`.toLowerCase().includes(searchText))
    : images;
  const selectedIndex = matchingImages.findIndex(({ id }) => id === chosen.id);
  const virtualizer = useVirtualizer({
    count: Math.ceil(matchingImages.length / columnCount),
    estimateSize: () => rowHeight,
    getScrollElement: () => scrollContainer.current,
    overscan: 3,
  });

  const [lastScroll, setLastScroll] = useState({ offset: virtualizer.scrollOffset, distance: 0 });
  if (virtualizer.scrollOffset !== lastScroll.offset)
    setLastScroll({
      offset: virtualizer.scrollOffset,
      distance: Math.abs((virtualizer.scrollOffset ?? 0) - (lastScroll.offset ?? 0)),
    });
  const isScrollingFast = virtualizer.isScrolling && lastScroll.distance > 2 * rowHeight;

  const scrollToSelection = useEffectEvent(() =>
    virtualizer.scrollToIndex(Math.floor(Math.max(0, selectedIndex) / columnCount)),
  );
  useEffect(() => scrollToSelection(), [selectedIndex, columnCount]);
  const measureRows = useEffectEvent(() => virtualizer.measure());
  useEffect(() => measureRows(), [rowHeight]);
  const handleKeyDown = (
    event: Pick<KeyboardEvent, 'key' | 'shiftKey' | 'preventDefault' | 'stopPropagation'>,
  ): void => {
    if (event.key === 'Enter' && selectedIndex >= 0) onOpen?.();
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columnCount, ArrowDown: columnCount }[event.key];
    if (step === undefined || event.shiftKey || matchingImages.length === 0) return;
    event.preventDefault();
    // A panel may use the same keys when the list is not in focus.
    event.stopPropagation();
    scrollContainer.current?.focus();
    chooseImage(matchingImages[Math.max(0, Math.min(matchingImages.length - 1, selectedIndex + step))].id);
  };

  useWindowEvent('keydown', (event) => {
    // Fields, sliders, dialogs and menus handle the arrow keys themselves.
    const isKeyReserved = (event.target as Element).closest(
      'input:not([type=checkbox]), [role=slider], [role=dialog], [role=menu]',
    );
    if (followsKeys && !isKeyReserved) handleKeyDown(event);
  });

  return (
    <Stack gap="xs" {...(layout !== 'list' ? { className: 'fill' } : { w: 200, flex: 'none' })}>
      <Group gap="xs">
        <TextInput
          size="xs"
          w={200}
          aria-label="Find an image"
          placeholder="Find an image"
          leftSection={<IconSearch size={14} />}
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
        {children}
      </Group>
      <div
        ref={useMergedRef(scrollContainer, sizeRef)}
        className="fill scrolls mantine-focus-auto"
        role="group"
        aria-label="Images"
        data-layout={layout}
        tabIndex={0}
        onKeyDown={handleKeyDown}
      >
        {matchingImages.length === 0 && (
          <Text size="sm" c="dimmed">
            No image matches.
          </Text>
        )}
        <div style={{ height: virtualizer.getTotalSize(), position: 'relative' }}>
          {virtualizer.getVirtualItems().map(({ index, start }) => (
            <div
              key={index}
              style={{
                position: 'absolute',
                top: start,
                width: '100%',
                display: 'grid',
                gridTemplateColumns: `repeat(${columnCount}, minmax(0, 1fr))`,
              }}
            >
              {matchingImages.slice(index * columnCount, (index + 1) * columnCount).map((image) => (
                <ImageTile
                  key={image.id}
                  path={image.path}
                  caption={caption(image)}
                  src={buildImageUrl(thumbnail?.(image) ?? { kind: 'thumbnail', image: image.id })}
                  isChosen={image.id === chosen.id}
                  isFaded={isFaded?.(image)}
                  defersLoading={isScrollingFast}
                  onClick={() => {
                    chooseImage(image.id);
                    onOpen?.();
                  }}
                />
              ))}
            </div>
          ))}
        </div>
      </div>
    </Stack>
  );
}
