// What players read in place of the catalogue's names, which are those that blueprints use.

const LABELS = new Map(
  Object.entries({
    "transport-belt": "Belt",
    "fast-transport-belt": "Fast belt",
    "express-transport-belt": "Rapid belt",
    "underground-belt": "Tunnel",
    "fast-underground-belt": "Fast tunnel",
    "express-underground-belt": "Rapid tunnel",
    "express-splitter": "Rapid splitter",
    "burner-inserter": "Slow arm",
    inserter: "Arm",
    "long-handed-inserter": "Long arm",
    "fast-inserter": "Fast arm",
    "burner-mining-drill": "Coal-fired drill",
    "electric-mining-drill": "Big drill",
    "stone-furnace": "Furnace",
    "electric-furnace": "Arc furnace",
    "assembling-machine-1": "Assembler",
    "assembling-machine-2": "Fast assembler",
    "assembling-machine-3": "Rapid assembler",
    "wooden-chest": "Crate",
    "iron-chest": "Chest",
    "iron-gear-wheel": "Gear",
    "copper-cable": "Wire",
    "electronic-circuit": "Circuit",
    "stone-brick": "Brick",
    "steel-plate": "Steel",
    "automation-science-pack": "Red science",
    "logistic-science-pack": "Green science",
    "small-electric-pole": "Pole",
  }),
);

/** @param {string} name of an item, a recipe or a structure */
export function label(name) {
  return LABELS.get(name) ?? name.charAt(0).toUpperCase() + name.slice(1).replaceAll("-", " ");
}
