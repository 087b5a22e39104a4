// Draws an orthogonal map on a 2D canvas.
import type {
  Cells,
  ImageLayer,
  ObjectLayer,
  PaintOptions,
  Tile,
  TiledMap,
  TileLayer,
} from "./map-types.ts";

type Pen = Parameters<TiledMap["paint"]>[0];

interface Job {
  map: TiledMap;
  pen: Pen;
  now: number | undefined;
  image(url: string): HTMLImageElement;
}

/** The pixels of the map that fall on the canvas. */
function viewOf(pen: Pen): Cells {
  const back = pen.getTransform().inverse();
  const { width, height } = pen.canvas;
  const corners = [0, width].flatMap((x) => [0, height].map((y) => back.transformPoint({ x, y })));
  const [xs, ys] = [corners.map(({ x }) => x), corners.map(({ y }) => y)];
  const { min, max } = Math;
  return { left: min(...xs), top: min(...ys), right: max(...xs), bottom: max(...ys) };
}

/** Fills a box, whose width and height are those of the tile once it is flipped. */
function paintTile(job: Job, tile: Tile, x: number, y: number, width: number, height: number) {
  const { pen } = job;
  const source = [job.image(tile.image), tile.x, tile.y, tile.width, tile.height] as const;
  if (!tile.flipX && !tile.flipY && !tile.flipDiagonal) {
    pen.drawImage(...source, x, y, width, height);
    return;
  }
  const [across, down] = [tile.flipX ? -width : width, tile.flipY ? -height : height];
  pen.save();
  if (tile.flipDiagonal) {
    pen.transform(0, down, across, 0, x + width / 2, y + height / 2);
  } else {
    pen.transform(across, 0, 0, down, x + width / 2, y + height / 2);
  }
  pen.drawImage(...source, -0.5, -0.5, 1, 1);
  pen.restore();
}

/** A tile stands on the bottom left corner of its cell, and may reach beyond it. */
function paintCells(job: Job, layer: TileLayer): void {
  const { tileWidth, tileHeight, tilesets, renderOrder } = job.map;
  const reach = tilesets.reduce(
    (most, set) =>
      Math.max(
        most,
        Math.max(set.tileWidth, set.tileHeight) + Math.hypot(set.offsetX, set.offsetY),
      ),
    0,
  );
  const view = viewOf(job.pen);
  const cells: [gid: number, column: number, row: number][] = [];
  const note = (gid: number, column: number, row: number) => cells.push([gid, column, row]);
  layer.forEach(note, {
    left: (view.left - reach) / tileWidth,
    top: (view.top - reach) / tileHeight,
    right: (view.right + reach) / tileWidth,
    bottom: (view.bottom + reach) / tileHeight,
  });
  const across = renderOrder.startsWith("left") ? -1 : 1;
  const down = renderOrder.endsWith("up") ? -1 : 1;
  cells.sort((a, b) => down * (a[2] - b[2]) || across * (a[1] - b[1]));
  const tiles = new Map<number, Tile | null>();
  for (const [gid, column, row] of cells) {
    const tile = tiles.get(gid) ?? job.map.tile(gid, job.now);
    tiles.set(gid, tile);
    if (tile !== null) {
      const { renderSize, offsetX, offsetY } = tile.tileset;
      const own = tile.flipDiagonal ? [tile.height, tile.width] : [tile.width, tile.height];
      const [width = 0, height = 0] = renderSize === "grid" ? [tileWidth, tileHeight] : own;
      const top = (row + 1) * tileHeight - height + offsetY;
      paintTile(job, tile, column * tileWidth + offsetX, top, width, height);
    }
  }
}

function paintObjects(job: Job, layer: ObjectLayer): void {
  const { pen } = job;
  const objects = [...layer.objects].sort((a, b) => (layer.drawOrder === "index" ? 0 : a.y - b.y));
  for (const { gid = 0, x, y, width, height, rotation, opacity } of objects) {
    const tile = job.map.tile(gid, job.now);
    if (tile === null) {
      continue;
    }
    const { alignment, offsetX, offsetY } = tile.tileset;
    const anchor = alignment.replace("unspecified", "bottomleft");
    const share = (before: string, after: string) =>
      anchor.includes(before) ? 0 : anchor.includes(after) ? 1 : 0.5;
    pen.save();
    pen.globalAlpha *= opacity;
    pen.translate(x, y);
    pen.rotate((rotation * Math.PI) / 180);
    const left = (offsetX / tile.width - share("left", "right")) * width;
    const top = (offsetY / tile.height - share("top", "bottom")) * height;
    paintTile(job, tile, left, top, width, height);
    pen.restore();
  }
}

function paintImage(job: Job, { image: url, repeatX, repeatY }: ImageLayer): void {
  if (url === undefined) {
    return;
  }
  const { pen } = job;
  const image = job.image(url);
  const view = viewOf(pen);
  const [left, right] = repeatX ? [view.left, view.right] : [0, image.width];
  const [top, bottom] = repeatY ? [view.top, view.bottom] : [0, image.height];
  pen.fillStyle = pen.createPattern(image, "repeat") ?? "transparent";
  pen.fillRect(left, top, right - left, bottom - top);
}

export function paint(
  map: TiledMap,
  images: ReadonlyMap<string, HTMLImageElement>,
  pen: Pen,
  { layers = map.layers.filter(({ visible }) => visible), now }: PaintOptions,
): void {
  if (map.orientation !== "orthogonal") {
    throw new Error(`paint draws orthogonal maps, and this one is ${map.orientation}`);
  }
  const image = (url: string) => {
    const loaded = images.get(url);
    if (loaded === undefined) {
      throw new Error("await map.loadImages() before map.paint");
    }
    return loaded;
  };
  const job = { map, pen, now, image };
  for (const layer of layers) {
    pen.save();
    try {
      pen.globalAlpha *= layer.opacity;
      pen.translate(layer.offsetX, layer.offsetY);
      if (layer.blend !== "normal") {
        const blend = layer.blend === "add" ? "lighter" : layer.blend;
        pen.globalCompositeOperation = blend as GlobalCompositeOperation;
      }
      if (layer.type === "tiles") {
        paintCells(job, layer);
      } else if (layer.type === "objects") {
        paintObjects(job, layer);
      } else {
        paintImage(job, layer);
      }
    } finally {
      pen.restore();
    }
  }
}
