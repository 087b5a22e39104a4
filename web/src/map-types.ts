// A Tiled map as a page has it. Lengths are Tiled's pixels unless they say otherwise, colours are
// its "#aarrggbb", and images are URLs.

export type Property =
  string | number | boolean | readonly Property[] | { readonly [name: string]: Property };

interface Part {
  readonly class: string;
  readonly properties: { readonly [name: string]: Property };
}

export interface MapObject extends Part {
  readonly id: number;
  readonly name: string;
  readonly shape:
    | "rectangle"
    | "ellipse"
    | "capsule"
    | "point"
    | "polygon"
    | "polyline"
    | "text"
    | "tile";
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;

  /** Degrees clockwise, about x and y. */
  readonly rotation: number;
  readonly opacity: number;
  readonly gid?: number;

  /** From x and y. */
  readonly points?: readonly { readonly x: number; readonly y: number }[];
  readonly text?: MapText;
}

export interface PlacedObject extends MapObject {
  /** Its centre in the world, in metres. */
  readonly place: { readonly x: number; readonly y: number; readonly plane: string };
}

export interface MapText {
  readonly text: string;
  readonly font: string;
  readonly size: number;
  readonly color: string;
  readonly wrap: boolean;
  readonly bold: boolean;
  readonly italic: boolean;
  readonly underline: boolean;
  readonly strikeout: boolean;
  readonly kerning: boolean;
  readonly halign: "left" | "center" | "right" | "justify";
  readonly valign: "top" | "center" | "bottom";
}

/** What its groups do to it is worked in. */
interface AnyLayer extends Part {
  readonly id: number;
  readonly name: string;

  /** With the names of its groups: "Decor/Trees". */
  readonly path: string;
  readonly visible: boolean;
  readonly opacity: number;
  readonly offsetX: number;
  readonly offsetY: number;
  readonly parallaxX: number;
  readonly parallaxY: number;
  readonly tint: string;
  readonly blend: string;
}

/** Columns from `left` up to `right`, and rows likewise. */
export interface Cells {
  readonly left: number;
  readonly top: number;
  readonly right: number;
  readonly bottom: number;
}

interface Extent {
  readonly firstColumn: number;
  readonly firstRow: number;
  readonly columns: number;
  readonly rows: number;
}

export interface TileLayer extends AnyLayer, Extent {
  readonly type: "tiles";

  /** With its flips, for `map.tile`; or 0 where there is no tile. */
  gid(column: number, row: number): number;

  /** Visits each cell that has a tile, row by row. */
  forEach(visit: (gid: number, column: number, row: number) => void, within?: Cells): void;
}

export interface ObjectLayer extends AnyLayer {
  readonly type: "objects";
  readonly drawOrder: "topdown" | "index";
  readonly color?: string;
  readonly objects: readonly PlacedObject[];
}

export interface ImageLayer extends AnyLayer {
  readonly type: "image";
  readonly image?: string;
  readonly transparent?: string;
  readonly repeatX: boolean;
  readonly repeatY: boolean;
}

export type Layer = TileLayer | ObjectLayer | ImageLayer;

interface Image {
  readonly image?: string;
  readonly imageWidth?: number;
  readonly imageHeight?: number;
}

interface Behaviour extends Part {
  /** Within its tileset. */
  readonly id: number;
  readonly animation: readonly { readonly id: number; readonly milliseconds: number }[];

  /** Its collision shapes. */
  readonly objects: readonly MapObject[];
}

/** A rectangle of an image. */
export interface Picture {
  readonly image: string;
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

export interface TileDefinition extends Behaviour, Image, Partial<Omit<Picture, "image">> {}

export interface Tileset extends Part, Image {
  readonly name: string;
  readonly firstGid: number;
  readonly tileCount: number;
  readonly columns: number;
  readonly tileWidth: number;
  readonly tileHeight: number;
  readonly margin: number;
  readonly spacing: number;
  readonly offsetX: number;
  readonly offsetY: number;
  readonly alignment: string;
  readonly renderSize: "tile" | "grid";
  readonly fillMode: "stretch" | "preserve-aspect-fit";
  readonly transparent?: string;

  /** Those that it says something of, if the map shows them. */
  readonly tiles: readonly TileDefinition[];
}

export interface Tile extends Behaviour, Picture {
  readonly tileset: Tileset;

  /** Comes first, and swaps x and y. On a hexagonal map it is a turn of 60 degrees instead. */
  readonly flipDiagonal: boolean;
  readonly flipX: boolean;
  readonly flipY: boolean;
  readonly turn120: boolean;
}

export interface PaintOptions {
  /** By default, all that are visible. */
  layers?: readonly Layer[];

  /** Milliseconds, by which animated tiles choose their frames. */
  now?: number;
}

export interface TiledMap extends Extent {
  /** Where it lies in the world: the corner of cell 0, 0, and the side of a cell, in metres. */
  readonly plane: string;
  readonly x: number;
  readonly y: number;
  readonly size: number;

  readonly class: string;
  readonly orientation: "orthogonal" | "isometric" | "staggered" | "hexagonal" | "oblique";
  readonly renderOrder: "right-down" | "right-up" | "left-down" | "left-up";
  readonly infinite: boolean;
  readonly tileWidth: number;
  readonly tileHeight: number;
  readonly background?: string;
  readonly hexSide?: number;
  readonly staggerAxis?: "x" | "y";
  readonly staggerIndex?: "odd" | "even";
  readonly skewX?: number;
  readonly skewY?: number;
  readonly parallaxOriginX: number;
  readonly parallaxOriginY: number;

  /** From the bottom up. */
  readonly layers: readonly Layer[];
  readonly tilesets: readonly Tileset[];

  /** Given the milliseconds, an animated tile has the picture of its frame. */
  tile(gid: number, now?: number): Tile | null;

  /** One of Tiled's colours as CSS has it. */
  css(color: string): string;

  /** Resolves with each of its images, by URL. */
  loadImages(): Promise<ReadonlyMap<string, HTMLImageElement>>;

  /**
   * Draws an orthogonal map's tiles, tile objects and images, in its pixels under the pen's
   * transform, once `loadImages` has resolved. Only cells that fall on the canvas cost anything.
   */
  paint(
    pen: CanvasRenderingContext2D | OffscreenCanvasRenderingContext2D,
    options?: PaintOptions,
  ): void;
}
