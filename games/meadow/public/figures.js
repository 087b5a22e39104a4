// How each kind of entity looks and moves. A figure's origin is where its entity stands.
/** @import { Cue, Pairs, Pose } from "/tellus/tellus.js" */
/** @import { Animal, Door, Gate, Hero, Thing, Tree } from "../types.ts" */
import { Container, Graphics, Sprite, Text } from "/tellus/pixi.js";
import { art } from "./art.js";

const FONT = "system-ui, sans-serif";
const SPEECH_MS = 6000;
const NOTE_MS = 1400;

export class Figure extends Container {
  /**
   * What floats above all figures, at this one's position.
   * @type {Container | null}
   */
  overhead = null;
  /** Added to its y to decide what it is drawn in front of. */
  depth = 0;
  /**
   * Of the step that it is playing.
   * @type {Pairs}
   */
  pairs = {};
  progress = 1;

  /** Takes up a step. Its progress comes from the entity, so a snap can land in mid-step.
   * @param {Cue} cue */
  play({ step }) {
    this.pairs = step.pairs;
    this.progress = 0;
  }

  /** How far along it is in an action, or 1 if it is not doing that.
   * @param {string} action */
  through(action) {
    return this.pairs.action === action ? this.progress : 1;
  }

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

/** Up slowly and down fast, so that it lands as the step ends.
 * @param {number} swung from 0 to 1 */
function axeAngle(swung) {
  const [rest, raised, landed] = [0.55, -0.45, 1.6];
  if (swung === 1) {
    return rest;
  }
  return swung < 0.7
    ? rest + ((raised - rest) * swung) / 0.7
    : raised + (landed - raised) * Math.min(1, (swung - 0.7) / 0.22);
}

/** @type {(fill: string, y: number) => Text} */
function label(fill, y) {
  return new Text({
    anchor: { x: 0.5, y: 1 },
    y,
    style: {
      fontFamily: FONT,
      fontSize: 26,
      fontWeight: "bold",
      fill,
      stroke: { color: "#24391f", width: 6, join: "round" },
    },
  });
}

export class HeroFigure extends Walker {
  axe = new Sprite({ texture: art.axe, x: 21, y: -40 });
  /** @type {Container | null} */
  speech = null;
  speechEnds = 0;
  note = label("#fffdf5", -150);
  noted = Number.NEGATIVE_INFINITY;

  /** @param {Hero} hero */
  constructor(hero) {
    super(art.heroes[hero.fields.color] ?? art.sheep, [-8, 8], 1);
    this.hero = hero;
    this.body.addChild(this.axe);
    const name = label(hero.owned ? "#ffe08a" : "#ffffff", -118);
    name.text = oneLine(hero.fields.name);
    this.overhead = new Container({ zIndex: hero.owned ? 1 : 0 });
    this.overhead.addChild(name, this.note);
  }

  /** Lets a few words rise from its head.
   * @param {string} words */
  showNote(words) {
    this.note.text = words;
    this.noted = performance.now();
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
    this.axe.rotation = axeAngle(this.through("chop"));
    this.body.rotation = 0.3 * this.body.scale.x * Math.sin(Math.PI * this.through("reach"));
    // A change of plane shows at once, which is before the playhead has reached its step.
    const due = this.hero.newestStep().pairs.action === "appear" && this.pairs.action !== "appear";
    this.alpha = due ? 0 : this.through("appear");
    const risen = Math.min(1, (now - this.noted) / NOTE_MS);
    this.note.visible = risen < 1;
    this.note.alpha = 1 - risen ** 3;
    this.note.y = -150 - 50 * risen;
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
  /** @type {Sprite[]} */
  chips = [];

  /** @param {Tree} tree */
  constructor(tree) {
    super();
    this.crown = new Sprite(art[tree.fields.species]);
    // From its position, which unlike its id is the same for every player.
    this.size = 1 + 0.14 * Math.sin(tree.newestPose().x * 37);
    this.addChild(this.stump, this.crown);
  }

  get felled() {
    return this.pairs.action === "fall";
  }

  /** @type {Figure["play"]} */
  play(cue) {
    super.play(cue);
    if (this.chips.length === 0 && cue.type === "play") {
      this.chips = Array.from({ length: 7 }, () => this.addChild(new Sprite(art.chip)));
    }
  }

  /** Whether a point, relative to the tree, is on its trunk or crown.
   * @type {(x: number, y: number) => boolean} */
  covers(x, y) {
    const onTrunk = Math.abs(x) < 35 && y < 20 && y > -100;
    return !this.felled && (onTrunk || Math.hypot(x, y + 150 * this.size) < 85 * this.size);
  }

  /** @type {Figure["animate"]} */
  animate(now, pose) {
    const shaken = this.through("shake");
    const fallen = this.felled ? this.progress ** 2 : 0;
    this.stump.visible = this.felled;
    this.crown.visible = fallen < 1;
    this.crown.alpha = 1 - fallen ** 3;
    this.crown.rotation = 0.07 * (1 - shaken) * Math.sin(shaken * 22) + 1.4 * fallen;
    this.crown.scale.set(this.size * (1 - 0.8 * (1 - this.through("grow")) ** 3));
    this.scatterChips(Math.min(shaken, this.through("fall")));
    this.crown.skew.x = 0.015 * Math.sin(now / 900 + pose.x / 3);
  }

  /** @param {number} flown from 0 to 1 */
  scatterChips(flown) {
    for (const [number, chip] of this.chips.entries()) {
      const lift = 190 + 70 * Math.sin(number * 2.4);
      chip.visible = flown < 1;
      chip.alpha = 1 - flown ** 4;
      chip.position.set((number - 3) * 26 * flown, -45 - lift * flown + (lift + 55) * flown ** 2);
      chip.rotation = number + 9 * flown;
    }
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

  constructor() {
    super();
    this.addChild(this.box);
  }

  /** @type {Figure["covers"]} */
  covers(x, y) {
    return Math.abs(x) < 56 && y < 16 && y > (this.pairs.open ? -110 : -80);
  }

  animate() {
    const swung = Math.min(this.through("open"), this.through("close"));
    const bounce = (1 - swung) * Math.sin(swung * 3 * Math.PI);
    const rattled = this.through("rattle");
    this.box.texture = this.pairs.open ? art.openChest : art.closedChest;
    this.box.scale.set(1 - 0.1 * bounce, 1 + 0.2 * bounce);
    this.box.rotation = 0.08 * (1 - rattled) * Math.sin(rattled * 4 * Math.PI);
  }
}

class DoorFigure extends Figure {
  /** @param {Door | Gate} door */
  constructor({ fields: { leads } }) {
    super();
    const stairs = leads === "up" || leads === "out";
    this.tall = stairs ? 172 : 130;
    this.addChild(new Sprite(leads === "in" ? art.cave : art.doors[stairs ? "up" : "down"]));
    // A hero on the stairs is in front of them.
    this.depth = stairs ? -50 : 0;
  }

  /** @type {Figure["covers"]} */
  covers(x, y) {
    return Math.abs(x) < 60 && y < 10 && y > -this.tall;
  }
}

class GemFigure extends Figure {
  stone = new Sprite(art.gem);

  constructor() {
    super();
    const glow = new Sprite({ texture: art.glow, tint: "#7be3f0", alpha: 0.5, scale: 1.2, y: -24 });
    this.addChild(glow, this.stone);
  }

  /** @type {Figure["covers"]} */
  covers(x, y) {
    return Math.hypot(x, y + 28) < 45;
  }

  /** @type {Figure["animate"]} */
  animate(now, pose) {
    this.stone.y = 4 * Math.sin(now / 400 + pose.x) - 4;
  }
}

/** Line breaks would let a player's text cover the screen.
 * @param {string} text */
function oneLine(text) {
  return text.replace(/\s+/g, " ");
}

/** @param {Thing} entity */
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
      return new ChestFigure();
    case "door":
    case "gate":
      return new DoorFigure(entity);
    case "gem":
      return new GemFigure();
  }
}
