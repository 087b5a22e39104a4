// What the benchmarks should show. `make bench` prints all of it; the tests hold the bytes.

// `time` is at most that share of Colyseus's time, or with `of`, of another of our cases.
export const CASE_TARGETS = {
  small: { checksum: 3725366052, bits: 14, time: 1 / 15 },
  large: { checksum: 2208725054, bits: 12, time: 1 / 250 },
  crowd: { checksum: 1012084974, bits: 9.5, time: 4 },
  huge: { checksum: 403483535, time: 12, of: "large", megabytes: 600 },
};

// `time` is the most that each may take of the time that its case takes without the flags.
export const VARIANT_TARGETS = [
  { case: "large", flags: ["--still", "800000"], time: 1.2 },
  { case: "large", flags: ["--still", "800000", "--mingled"], time: 1.2 },
  { case: "crowd", flags: ["--owned"] },
  { case: "crowd", flags: ["--owned", "--unalike"] },
  { case: "huge", flags: ["--threads", "2"], time: 1 / 1.7 },
];

// Milliseconds for the web client to take a frame of the crowd.
export const CLIENT_TARGET = 0.2;

export const LOSSY_TARGET = { case: "large", flags: ["--rtt", "100", "--loss", "0.05"], bits: 24 };

// Whole servers on one core. With so many clients the 99th-percentile tick is inside its period,
// and all but the frames takes at most `overFloor` times as long as a bare loop.
export const SOCKET_TARGETS = {
  udp: { clients: 4000, overFloor: 1.5 },
  ws: { clients: 2000, overFloor: 2 },
};

// When so many join those who are playing, no tick is delayed by more than a period. Together they
// must be few enough to hold, or this would measure that instead.
export const SURGE_TARGET = { clients: 500, surge: 1000 };

// Lua commands a second on one core, at least.
export const COMMANDS_TARGET = 300_000;

// Bytes a tick, by the name of the file.
export const TRACE_TARGETS = {
  juelich_bottleneck: 75,
  juelich_counterflow: 25,
  quake_4on4: 27,
};
