// How each kind of entity looks and moves. A figure's origin is where its entity stands.
/** @import { Pose } from "/tellus/tellus.js" */
/** @import { Animal, Chest, Door, Hero, Thing, Tree } from "../types.ts" */
import { Container, Graphics, Sprite, Text } from "/tellus/pixi.js";
import { art } from "./art.js";

const FONT = "system-ui, sans-serif";
const SWING_MS = 500;
const SPEECH_MS = 6000;

export class Figure extends Container {
  /**
   * What floats above all figures, at this one's position.
   * @type {Container | null}
   */
  overhead = null;
  /** Added to its y to decide what it is drawn in front of. */
  depth = 0;

  /** @type {(now: number, pose: Pose) => void} */
  animate(_now, _pose) {}

  /** Whether a click at a point, relative to the figure, picks it.
   * @type {(x: number, y: number) => boolean} */
  covers(_x, _y) {
    return false;
  }
}

class Walker extends Figure {
  body = new Container();
  /** @type {Sprite[]} */
  legs = [];
  /** Metres walked since it last stood still, which set the phase of its legs. */
  walked = 0;
  lastX = Number.NaN;
  lastY = Number.NaN;

  /**
   * @param {import("/tellus/pixi.js").Texture} texture
   * @param {number[]} hips how far forward each leg is
   * @param {number} shadow its width, as a multiple of a hero's
   */
  constructor(texture, hips, shadow) {
    super();
    this.legs = hips.map((x) => new Sprite({ texture: art.leg, x, y: -24 }));
    this.body.addChild(...this.legs, new Sprite(texture));
    this.addChild(new Sprite({ texture: art.shadow, scale: shadow }), this.body);
  }

  /** @type {(pose: Pose, stride: number, bounce: number) => void} */
  walk(pose, stride, bounce) {
    const moved = Math.hypot(pose.x - this.lastX, pose.y - this.lastY);
    this.walked = moved > 0 ? this.walked + moved : 0;
    this.lastX = pose.x;
    this.lastY = pose.y;
    const swing = Math.sin((Math.PI * this.walked) / stride);
    this.body.y = -bounce * Math.abs(swing);
    let side = 1;
    for (const leg of this.legs) {
      leg.rotation = 0.6 * swing * side;
      side = -side;
    }
    const rightwards = Math.cos((pose.facing * Math.PI) / 180);
    if (Math.abs(rightwards) > 0.05) {
      this.body.scale.x = Math.sign(rightwards);
    }
  }
}

export class HeroFigure extends Walker {
  axe = new Sprite({ texture: art.axe, x: 18, y: -42 });
  /** @type {Container | null} */
  speech = null;
  speechEnds = 0;
  swingBegan = 0;

  /** @param {Hero} hero */
  constructor(hero) {
    super(art.heroes[hero.fields.color] ?? art.sheep, [-8, 8], 1);
    this.hero = hero;
    this.body.addChildAt(this.axe, 0);
    const name = new Text({
      text: oneLine(hero.fields.name),
      anchor: { x: 0.5, y: 1 },
      y: -118,
      style: {
        fontFamily: FONT,
        fontSize: 26,
        fontWeight: "bold",
        fill: hero.owned ? "#ffe08a" : "#ffffff",
        stroke: { color: "#24391f", width: 6, join: "round" },
      },
    });
    this.overhead = new Container({ zIndex: hero.owned ? 1 : 0 });
    this.overhead.addChild(name);
  }

  /** @param {string} words */
  say(words) {
    const text = new Text({
      text: oneLine(words),
      anchor: { x: 0.5, y: 1 },
      y: -22,
      style: {
        fontFamily: FONT,
        fontSize: 26,
        fill: "#2b3526",
        align: "center",
        wordWrap: true,
        wordWrapWidth: 420,
        breakWords: true,
      },
    });
    const bubble = new Graphics()
      .roundRect(-text.width / 2 - 18, -text.height - 32, text.width + 36, text.height + 20, 18)
      .poly([-11, -13, 11, -13, 0, 0])
      .fill("#fffdf5");
    this.hush();
    this.speech = new Container({ children: [bubble, text], y: -156 });
    this.speechEnds = performance.now() + SPEECH_MS;
    this.overhead?.addChild(this.speech);
  }

  hush() {
    this.speech?.destroy({ children: true, context: true });
    this.speech = null;
  }

  /** @type {Figure["animate"]} */
  animate(now, pose) {
    this.walk(pose, 0.8, 6);
    if (this.hero.fields.doing === "chopping") {
      // Up slowly, and down fast.
      const phase = ((now - this.swingBegan) % SWING_MS) / SWING_MS;
      this.axe.rotation = phase < 0.75 ? 1.5 - 2.8 * phase : 8.4 * phase - 6.9;
    } else {
      this.swingBegan = now;
      this.axe.rotation = 0.55;
    }
    if (this.speech !== null && now > this.speechEnds) {
      this.hush();
    }
  }
}

class AnimalFigure extends Walker {
  /** @param {Animal} animal */
  constructor({ fields: { species } }) {
    const hops = species === "rabbit";
    super(art[species], hops ? [] : [-24, -12, 12, 24], hops ? 0.75 : 1.5);
    this.stride = hops ? 0.9 : 0.3;
    this.bounce = hops ? 22 : 2;
  }

  /** @type {Figure["animate"]} */
  animate(_now, pose) {
    this.walk(pose, this.stride, this.bounce);
  }
}

export class TreeFigure extends Figure {
  stump = new Sprite(art.stump);
  changed = Number.NEGATIVE_INFINITY;
  regrown = false;

  /** @param {Tree} tree */
  constructor(tree) {
    super();
    this.tree = tree;
    this.chopsLeft = tree.fields.chops_left;
    this.crown = new Sprite(art[tree.fields.species]);
    // From its position, which unlike its id is the same for every player.
    this.size = 1 + 0.14 * Math.sin(tree.newestPose().x * 37);
    this.addChild(this.stump, this.crown);
  }

  /** Whether a point, relative to the tree, is on its trunk or crown.
   * @type {(x: number, y: number) => boolean} */
  covers(x, y) {
    const onTrunk = Math.abs(x) < 35 && y < 20 && y > -100;
    return this.chopsLeft > 0 && (onTrunk || Math.hypot(x, y + 150 * this.size) < 85 * this.size);
  }

  /** @type {Figure["animate"]} */
  animate(now, pose) {
    const chopsLeft = this.tree.fields.chops_left;
    if (chopsLeft !== this.chopsLeft) {
      this.regrown = chopsLeft > this.chopsLeft;
      this.chopsLeft = chopsLeft;
      this.changed = now;
    }
    const done = Math.min(1, (now - this.changed) / 600);
    const falling = chopsLeft === 0 ? done * done : 0;
    const shaking = this.regrown ? 0 : 0.07 * (1 - done) * Math.sin(done * 22);
    this.stump.visible = chopsLeft === 0;
    this.crown.visible = falling < 1;
    this.crown.alpha = 1 - falling;
    this.crown.rotation = shaking + 1.2 * falling;
    this.crown.scale.set(this.size * (this.regrown ? 1 - 0.8 * (1 - done) ** 3 : 1));
    this.crown.skew.x = 0.015 * Math.sin(now / 900 + pose.x / 3);
  }
}

class CampfireFigure extends Figure {
  glow = new Sprite({ texture: art.glow, tint: "#ffc94d", scale: { x: 3.4, y: 2.4 }, y: -14 });
  flame = new Sprite({ texture: art.flame, y: 2 });

  constructor() {
    super();
    this.addChild(this.glow, new Sprite(art.hearth), this.flame);
  }

  /** @type {Figure["animate"]} */
  animate(now) {
    const flicker = Math.sin(now / 90) * Math.sin(now / 230);
    this.flame.scale.set(1 - 0.06 * flicker, 1 + 0.14 * flicker);
    this.flame.skew.x = 0.08 * Math.sin(now / 170);
    this.glow.alpha = 0.55 + 0.08 * flicker;
  }
}

class ChestFigure extends Figure {
  box = new Sprite(art.closedChest);

  /** @param {Chest} chest */
  constructor(chest) {
    super();
    this.chest = chest;
    this.addChild(this.box);
  }

  /** @type {Figure["covers"]} */
  covers(x, y) {
    return Math.abs(x) < 56 && y < 16 && y > (this.chest.fields.open ? -110 : -80);
  }

  animate() {
    this.box.texture = this.chest.fields.open ? art.openChest : art.closedChest;
  }
}

class DoorFigure extends Figure {
  /** @param {Door} door */
  constructor({ fields: { leads } }) {
    super();
    this.tall = leads === "up" ? 172 : 130;
    this.addChild(new Sprite(art.doors[leads]));
    // A hero on the stairs is in front of them.
    this.depth = leads === "up" ? -50 : 0;
  }

  /** @type {Figure["covers"]} */
  covers(x, y) {
    return Math.abs(x) < 60 && y < 10 && y > -this.tall;
  }
}

/** Line breaks would let a player's text cover the screen.
 * @param {string} text */
function oneLine(text) {
  return text.replace(/\s+/g, " ");
}

/** @param {Exclude<Thing, { kind: "room" }>} entity */
export function createFigure(entity) {
  switch (entity.kind) {
    case "hero":
      return new HeroFigure(entity);
    case "animal":
      return new AnimalFigure(entity);
    case "tree":
      return new TreeFigure(entity);
    case "campfire":
      return new CampfireFigure();
    case "chest":
      return new ChestFigure(entity);
    case "door":
      return new DoorFigure(entity);
  }
}
