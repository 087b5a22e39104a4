// What the parts of the page ask of the client.
/** @import { ArenaClient, Buff, Fighter, Hero, Rules, Skill } from "../types.ts" */

export class Game {
  /**
   * @param {ArenaClient} client
   * @param {Rules} rules
   */
  constructor(client, rules) {
    this.client = client;
    this.rules = rules;
  }

  /** The player's hero, while it lives. */
  get hero() {
    const { avatar } = this.client;
    return avatar?.kind === "hero" ? avatar : undefined;
  }

  get fighters() {
    return [...this.client.entities.values()].filter((entity) => entity.kind === "fighter");
  }

  /** @type {(id: number | null) => Fighter | undefined} */
  fighter(id) {
    const entity = id === null ? undefined : this.client.entities.get(id);
    return entity?.kind === "fighter" ? entity : undefined;
  }

  /** Seconds until a tick, as it will be for a command that is sent now.
   * @type {(tick: number | undefined, now: number) => number} */
  secondsUntil(tick, now) {
    const { delay, lead } = this.client.stats;
    const ahead = ((tick ?? 0) - this.client.drawTick(now)) / this.client.settings.tickRate;
    return Math.max(ahead - delay - lead, 0);
  }

  /** @type {(hero: Hero, skill: Skill, now: number) => number} */
  cooldownLeft(hero, skill, now) {
    return this.secondsUntil(hero.fields.ready?.[skill], now);
  }

  /** @type {(hero: Hero, buff: Buff, now: number) => number} */
  buffLeft(hero, buff, now) {
    return this.secondsUntil(hero.fields.buffs[buff], now);
  }
}
