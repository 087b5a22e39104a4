---@meta
-- The Lua API of Tellus, for lua-language-server. Editors read this file, and games never run it.

---@class tellus
---@field data table The world's server-only data. Set its keys; it cannot itself be assigned.
---@field auto tellus.Auto In an update, a value to be worked out. Only `facing` has a rule.
tellus = {}

---- Declarations, which belong at the top level

---@class tellus.Settings
---@field name? string
---@field tick_rate? integer Ticks a second, 1 to 240; 20 by default.
---@field view_radius? number How far a player sees, in metres; 100.
---@field view_margin? number What is seen stays so out to this many radii, 1 to 1.15; 1.1.
---@field cell_size? number Of the spatial index; the view radius.
---@field shared_tiles? boolean Sends each player the tile grid of its plane, for predicting.
---@field precision? number Of positions, in metres; 0.01.
---@field extent? number x, y and z lie within plus and minus this; 10000.
---@field facing_bits? integer `facing` has 2^n headings, 1 to 16; 8.

---@alias tellus.Fields table<string, tellus.Type>

---Sets the game's settings: once, and before any kind, command or event.
---@param settings tellus.Settings
function tellus.game(settings) end

---Declares a kind of entity, with up to 64 fields.
---@param name string
---@param fields tellus.Fields
function tellus.kind(name, fields) end

---@class tellus.CommandOptions
---@field predict? boolean Its sender runs the handler at once. Declare it in a shared file.
---@field input? boolean A client holds it, and it runs at most once for each tick.
---@field rewind? boolean It tells the moment that its sender was drawing: see `tellus.seen`.
---@field number? integer By which it goes on the wire, from 1 to 0xFFFF.

---Declares something that a player can ask for. The handler's arguments are already checked,
---and what it returns is sent to the player as the result.
---@param name string
---@param fields tellus.Fields
---@param handler fun(player: tellus.Player, args: table<string, any>): any
---@param options? tellus.CommandOptions
function tellus.command(name, fields, handler, options) end

---Declares something that the game can tell players.
---@param name string
---@param fields tellus.Fields
---@param options? { number?: integer } The number by which it goes on the wire, from 1 to 0xFFFF.
function tellus.event(name, fields, options) end

---Has this file sent to clients, if any command is predicted. Call it first in the file.
function tellus.shared() end

---Whether this is a client's guess, and not the server's run.
---@return boolean
function tellus.predicting() end

---Declares what a timer of this name does. `entity` is nil for a timer of the world.
---@param name string
---@param handler fun(entity: tellus.Entity, data: table, id: integer)
function tellus.timer(name, handler) end

---Declares the handler that adapts each entity whose fields a reload has changed.
---@param handler fun(entity: tellus.Entity, old: table<string, any>)
function tellus.migrate(handler) end

---Declares the one handler for a moment.
---@param moment "start"
---@param handler fun()
---@overload fun(moment: "join"|"leave", handler: fun(player: tellus.Player))
---@overload fun(moment: "tick", handler: fun(dt: number))
---@overload fun(moment: "depart"|"arrive", handler: fun(player: tellus.Player, scene: string))
---@overload fun(moment: "stay", handler: fun(player: tellus.Player, scene: string, why: string))
---@overload fun(moment: "bounce", handler: tellus.Bounce)
function tellus.on(moment, handler) end

---- Field types

---@class tellus.Type

---@class tellus.TypeOptions
---@field default? any What a field starts as, or an argument that is left out.
---@field visible? "public"|"owner"|"server" Who is sent a kind's field.

---@class tellus.FixedOptions: tellus.TypeOptions
---@field step? number 0.01 by default.

---@class tellus.AngleOptions: tellus.TypeOptions
---@field steps? integer 256 by default.

---@class tellus.ReferenceOptions
---@field visible? "public"|"owner"|"server" Who is sent a kind's field.
---@field owned? boolean In a command: the sender must own the entity.

---@param options? tellus.TypeOptions
---@return tellus.Type
function tellus.bool(options) end

---@param min integer
---@param max integer
---@param options? tellus.TypeOptions
---@return tellus.Type
function tellus.int(min, max, options) end

---A number that is rounded to a multiple of `step`.
---@param min number
---@param max number
---@param options? tellus.FixedOptions
---@return tellus.Type
function tellus.fixed(min, max, options) end

---Degrees, wrapped to 0 up to 360.
---@param options? tellus.AngleOptions
---@return tellus.Type
function tellus.angle(options) end

---@param names string[]
---@param options? tellus.TypeOptions
---@return tellus.Type
function tellus.enum(names, options) end

---@param limit integer Bytes of UTF-8.
---@param options? tellus.TypeOptions
---@return tellus.Type
function tellus.string(limit, options) end

---@param kind? string Any kind, if left out.
---@param options? tellus.ReferenceOptions
---@return tellus.Type
---@overload fun(options: tellus.ReferenceOptions): tellus.Type
function tellus.entity(kind, options) end

---@param item tellus.Type No list or map.
---@param limit integer
---@param options? tellus.TypeOptions
---@return tellus.Type
function tellus.list(item, limit, options) end

---@param key tellus.Type An int, enum or string.
---@param item tellus.Type No list or map.
---@param limit integer
---@param options? tellus.TypeOptions
---@return tellus.Type
function tellus.map(key, item, limit, options) end

---- Entities and players

---@class tellus.Point
---@field x number
---@field y number
---@field z? number
---@field plane? string

---@alias tellus.Place tellus.Entity|tellus.Point
---@alias tellus.Showing "never"|"always"|"nearby"

---@class tellus.Entity
---@field id integer Read only, and never reused.
---@field kind string Read only.
---@field x number
---@field y number
---@field z number
---@field facing number Degrees from +x towards +y.
---@field plane string
---@field owner tellus.Player?
---@field data table Server-only data.
---@field step tellus.Step Its newest step. Read only.
---@field progress number How far along that step is, from 0 to 1. Read only.
---@field animation tellus.Animation Its queue. Assigning nil clears the history.
---@field [string] any The fields of its kind.
local Entity = {}

---Begins a step from where the entity now is, with the last step's persistent pairs.
---@param update tellus.Update?
---@param persistent? tellus.Pairs Pairs that later steps keep.
function Entity:animate(update, persistent) end

---@return boolean
function Entity:exists() end

---Afterwards only `id`, `kind` and `exists` may be used.
function Entity:remove() end

---In x and y, or math.huge across planes.
---@param place tellus.Place
---@return number
function Entity:distance(place) end

---Starts a timer that fires once, unless the entity is removed first.
---@param seconds number
---@param name string
---@param data? table
---@return integer id
function Entity:after(seconds, name, data) end

---Starts a timer that repeats until the entity is removed.
---@param seconds number
---@param name string
---@param data? table
---@return integer id
function Entity:every(seconds, name, data) end

---Sets or clears the rule for one player, or for everyone else.
---@param rule tellus.Showing?
---@param player? tellus.Player
function Entity:show(rule, player) end

---@param player? tellus.Player
---@return tellus.Showing?
function Entity:showing(player) end

---When a link cannot carry all the news, each level sends this entity's twice as often.
---@param level integer From -4 to 4, and at first 0.
function Entity:prioritise(level) end

---@return integer level
function Entity:priority() end

---@class tellus.Player
---@field id integer Read only, and the same each time the player returns.
---@field account integer? Read only: the number that your backend gave it. A guest has none.
---@field name string Read only, and not unique.
---@field avatar tellus.Entity The entity from which the player sees; nil until it is set.
---@field view_radius number
---@field data table Server-only data.
local Player = {}

---Sets where the player sees from while it has no avatar.
---@param place tellus.Place
function Player:look_from(place) end

---Makes the player leave when the tick ends, and tells it why. It may join again.
---@param reason? string Up to 127 bytes.
function Player:kick(reason) end

---Kicks the player, and keeps it out.
---@param reason? string Up to 127 bytes.
---@param seconds? number For ever by default.
function Player:ban(reason, seconds) end

---@class tellus.Move
---@field type? string Makes the scene with this type, if there is none.
---@field data? table For that type's start handler.
---@field entities? tellus.Entity[] What goes besides the avatar; by default all that it owns.

---Asks for the player to be moved to another scene. A few ticks later `depart` runs, or `stay`.
---@param scene string
---@param options? tellus.Move
---@return boolean asked False if it is on its way already, or is a bot with no account.
function Player:move_to(scene, options) end

---Bans a player, whether present or not.
---@param player_id integer
---@param reason? string Up to 127 bytes.
---@param seconds? number For ever by default.
function tellus.ban(player_id, reason, seconds) end

---@param player_id integer
function tellus.unban(player_id) end

---@param kind string
---@param values? table<string, any> Its fields, and x, y, z, facing, plane, owner and data.
---@return tellus.Entity
function tellus.spawn(kind, values) end

---- Steps and animation queues. Neither ever changes: an edit gives another.

---@class tellus.Auto
---@class tellus.Token

---@alias tellus.Vector number[]|tellus.Point
---@alias tellus.Sort "all"|"persistent"|"transient"

---@class tellus.Pairs
---@field xyz? tellus.Vector|tellus.Entity Where the step ends.
---@field facing? number|"auto"|tellus.Auto
---@field plane? string
---@field bp? string Which model to show.
---@field duration? number Seconds.
---@field [string] any A boolean, number, string, vector or token.

---A string is notation, such as "action:walk xyz=8,0,0".
---@alias tellus.Update tellus.Pairs|tellus.Step|string

---@class tellus.Step
---@field xyz { x: number, y: number, z: number }
---@field facing number
---@field plane string
---@field bp string
---@field duration number?
---@field [string] any Its other pairs.
local Step = {}

---@param pairs? tellus.Update
---@param persistent? tellus.Pairs
---@return tellus.Step
function tellus.step(pairs, persistent) end

---@param encoding string
---@param sort? tellus.Sort
---@return tellus.Step
function tellus.decode_step(encoding, sort) end

---A short symbol, for a step.
---@param word string
---@return tellus.Token
function tellus.token(word) end

---@param key string
---@return any value
---@return boolean persistent
function Step:get(key) end

---@param key string
---@param value any Nil removes the pair.
---@return tellus.Step
---@nodiscard
function Step:with(key, value) end

---A step in which the pair is persistent, and is added if it was absent.
---@param key string
---@return tellus.Step
---@nodiscard
function Step:persisting(key) end

---A step with each missing built-in, taken from the other if that has it.
---@param other? tellus.Update
---@return tellus.Step
---@nodiscard
function Step:with_defaults(other) end

---The update, laid over this step's persistent pairs.
---@param update tellus.Update?
---@param persistent? tellus.Pairs
---@return tellus.Step
---@nodiscard
function Step:merged(update, persistent) end

---@param seconds number Since it began.
---@return number progress From 0 to 1.
function Step:progress_at(seconds) end

---@param sort? tellus.Sort
---@return tellus.Pairs
function Step:to_table(sort) end

---@return string
function Step:encode() end

---@class tellus.Animation
---@field limit integer
---@field count integer
local Animation = {}

---The blank queue, or the one that was serialised.
---@param bytes? string
---@return tellus.Animation
function tellus.animation(bytes) end

---@param step tellus.Update Stored as given, so it needs every built-in.
---@return tellus.Animation
---@nodiscard
function Animation:added(step) end

---A queue with this step in place of the newest.
---@param step tellus.Update
---@return tellus.Animation
---@nodiscard
function Animation:replaced(step) end

---@param step? tellus.Update The default step, at the origin, if left out.
---@return tellus.Animation
---@nodiscard
function Animation:cleared(step) end

---@param limit integer 1 to 255.
---@return tellus.Animation
---@nodiscard
function Animation:limited(limit) end

---A queue with one more step: the update, merged with the newest.
---@param update tellus.Update
---@param seconds? number Into the newest step; its end, if left out.
---@return tellus.Animation
---@nodiscard
function Animation:animated(update, seconds) end

---@param age? integer The newest is 0.
---@param sort? tellus.Sort
---@return tellus.Step?
function Animation:step(age, sort) end

---@param age? integer
---@return integer?
function Animation:hash(age) end

---@param seconds? number Into the newest step; its end, if left out.
---@return tellus.Point
function Animation:place(seconds) end

---Compares the limits, the counts and the newest hashes. `==` compares everything.
---@param other tellus.Animation
---@return boolean
function Animation:equal_fast(other) end

---@return string
function Animation:serialise() end

---@param later tellus.Animation
---@return string
function Animation:diff(later) end

---@param diff string
---@param sink? fun(line: string) Is told of each change.
---@return tellus.Animation
---@nodiscard
function Animation:patched(diff, sink) end

---@class tellus.Playhead
---@field reached integer? The hash of the last step that it gave.
local Playhead = {}

---@return tellus.Playhead
function tellus.playhead() end

---Moves one cue towards the newest step, and gives nil once it is there.
---@param queue tellus.Animation
---@return ("play"|"rewind"|"snap")? cue
---@return tellus.Step step
function Playhead:next(queue) end

---- Answers and events

---Stops a command's handler, undoes all that it did, and sends the reason to the player.
---@param reason string
function tellus.refuse(reason) end

---@param name string
---@param args table<string, any>?
---@param audience { to: tellus.Player|"all" }|{ near: tellus.Place }
function tellus.emit(name, args, audience) end

---- Queries

---All entities on every plane, by id.
---@param kind? string
---@return tellus.Entity[]
function tellus.all(kind) end

---Those within the radius, by id. An entity does not find itself.
---@param place tellus.Place
---@param radius number
---@param options? { kind: string?, seen: boolean? } With `seen`, by the places of `tellus.seen`.
---@return tellus.Entity[]
function tellus.nearby(place, radius, options) end

---The nearest within the radius, nearest first. `limit` is 1 by default.
---@param place tellus.Place
---@param radius number
---@param options? { kind: string?, limit: integer? }
---@return tellus.Entity[]
function tellus.nearest(place, radius, options) end

---Those between two places, by id.
---@param corner tellus.Place
---@param opposite tellus.Place
---@param options? { kind: string? }
---@return tellus.Entity[]
function tellus.in_box(corner, opposite, options) end

---- Rewinding

---Keeps where the entities of these kinds have been, for 0.5 seconds or up to 2. It comes once, at
---the top level, after the kinds.
---@param options { kinds: string[], seconds: number? }
function tellus.rewind(options) end

---In a command with `rewind = true`, where its sender was drawing an entity, or nil if that did not
---exist yet. Anywhere else, where it is now.
---@param entity tellus.Entity
---@return { x: number, y: number, z: number, facing: number, plane: string }?
function tellus.seen(entity) end

---The moment that `tellus.seen` tells of, in ticks and parts of one.
---@return number
function tellus.seen_tick() end

---- Time

---The number of the current tick.
---@return integer
function tellus.tick() end

---The tick for which the running command was predicted: the current one, unless it came late.
---@return integer
function tellus.sent_tick() end

---Starts a timer that fires once.
---@param seconds number
---@param name string
---@param data? table
---@return integer id
function tellus.after(seconds, name, data) end

---Starts a timer that repeats.
---@param seconds number
---@param name string
---@param data? table
---@return integer id
function tellus.every(seconds, name, data) end

---@param id integer?
---@return boolean was_running
function tellus.cancel(id) end

---- Tile grids

tellus.tiles = {}

---@class tellus.GridOptions
---@field plane? string
---@field x? number The corner of the first tile.
---@field y? number
---@field size? number Of a tile, in metres; 1 by default.
---@field legend? table<string, { solid: boolean?, opaque: boolean?, cost: integer? }>

---@class tellus.Body
---@field radius? number
---@field width? number
---@field height? number

---@class tellus.PathOptions: tellus.Body
---@field smooth? boolean Straight legs where they are clear.
---@field four_way? boolean No diagonal steps.
---@field limit? integer Tiles to search; 65536 by default.

---Replaces the plane's grid. Each character is a tile, and `#` is a wall.
---@param rows string|string[]
---@param options? tellus.GridOptions
function tellus.tiles.create(rows, options) end

---@param plane? string
function tellus.tiles.remove(plane) end

---@param place tellus.Place
---@return string? tile Nil off the grid.
function tellus.tiles.get(place) end

---@param place tellus.Place
---@param tile string
function tellus.tiles.set(place, tile) end

---The centre of each such tile, row by row.
---@param tile string
---@param plane? string
---@return tellus.Point[]
function tellus.tiles.find(tile, plane) end

---@param plane? string
---@return { columns: integer, rows: integer, x: number, y: number, size: number }?
function tellus.tiles.layout(plane) end

---Where a body gets to, sliding along any walls.
---@param place tellus.Place
---@param dx number
---@param dy number
---@param body? tellus.Body
---@return number x
---@return number y
---@return boolean blocked
function tellus.tiles.slide(place, dx, dy, body) end

---Whether the line between two places touches no opaque tile.
---@param from tellus.Place
---@param to tellus.Place
---@return boolean
function tellus.tiles.sight(from, to) end

---@param from tellus.Place
---@param to tellus.Place
---@param options? tellus.PathOptions
---@return tellus.Point[]? path
---@return ("unreachable"|"too far")? why_not
function tellus.tiles.path(from, to, options) end

---- Tiled maps. Lengths are Tiled's pixels unless they say otherwise, and colours are "#aarrggbb".

tellus.maps = {}

---@class tellus.MapOptions
---@field plane? string
---@field x? number Where the corner of cell 0, 0 lies, in metres.
---@field y? number
---@field size? number Of a cell, in metres; 1 by default.
---@field project? string The file of the Tiled project, for the defaults of classes.
---@field show? boolean|string[] What pages are sent: the visible tile and image layers, or these.
---@field changed? fun(map: tellus.Map) Runs after a reload or restart that found the map edited.

---At the top level only.
---@param file string In the game's folder.
---@param options? tellus.MapOptions
---@return tellus.Map
function tellus.maps.load(file, options) end

---@class tellus.MapPart
---@field class string
---@field properties table<string, any>

---@class tellus.MapExtent
---@field first_column integer
---@field first_row integer
---@field columns integer
---@field rows integer

---@class tellus.MapObject: tellus.MapPart
---@field id integer
---@field name string
---@field shape "rectangle"|"ellipse"|"capsule"|"point"|"polygon"|"polyline"|"text"|"tile"
---@field place tellus.Point Its centre, in metres. A tile's collision shapes have none.
---@field x number
---@field y number
---@field width number
---@field height number
---@field rotation number Degrees clockwise.
---@field opacity number
---@field visible boolean
---@field gid? integer
---@field points? { x: number, y: number }[] From x and y.
---@field text? { text: string, font: string, size: number, color: string, [string]: any }

---What its groups do to it is worked in. Only a tile layer has an extent.
---@class tellus.MapLayer: tellus.MapPart, tellus.MapExtent
---@field type "tiles"|"objects"|"image"|"group"
---@field id integer
---@field name string
---@field path string With the names of its groups: "Decor/Trees".
---@field visible boolean
---@field opacity number
---@field offset_x number
---@field offset_y number
---@field parallax_x number
---@field parallax_y number
---@field tint string
---@field objects? tellus.MapObject[]
---@field image? string

---@class tellus.TileDefinition: tellus.MapPart
---@field id integer Within its tileset.
---@field animation { id: integer, milliseconds: integer }[]
---@field objects tellus.MapObject[] Its collision shapes.

---@class tellus.Tileset: tellus.MapPart
---@field name string
---@field first_gid integer
---@field tile_count integer
---@field tile_width integer
---@field tile_height integer
---@field image? string
---@field tiles tellus.TileDefinition[] Those that it says something of.

---@class tellus.MapTile: tellus.TileDefinition
---@field gid integer Without its flips.
---@field tileset? tellus.Tileset
---@field flip_x boolean
---@field flip_y boolean
---@field flip_diagonal boolean
---@field turn_120 boolean

---@class tellus.MapGridOptions
---@field layers? table<string, string> The character for all that is on a layer, or in a group.
---@field classes? table<string, string> For the tiles, objects and layers of a class.
---@field empty? string "." by default.
---@field legend? table<string, { solid: boolean?, opaque: boolean?, cost: integer? }>

---@class tellus.Map: tellus.MapPart, tellus.MapExtent
---@field file string
---@field plane string
---@field x number In metres, as is `size`.
---@field y number
---@field size number
---@field orientation "orthogonal"|"isometric"|"staggered"|"hexagonal"|"oblique"
---@field infinite boolean
---@field tile_width integer
---@field tile_height integer
---@field background? string
---@field layers tellus.MapLayer[] From the bottom up, each group before what it holds.
---@field tilesets tellus.Tileset[]
local Map = {}

---@param name string Or a path.
---@return tellus.MapLayer
function Map:layer(name) end

---@param layer string|tellus.MapLayer
---@param column integer From 0, as is the row.
---@param row integer
---@return tellus.MapTile?
---@overload fun(self: tellus.Map, gid: integer): tellus.MapTile?
function Map:tile(layer, column, row) end

---For a loop over the cells that have a tile, row by row.
---@param layer string|tellus.MapLayer
---@return fun(): integer, integer, tellus.MapTile
function Map:tiles(layer) end

---The centre of a cell.
---@param column number
---@param row number
---@return tellus.Point
function Map:place(column, row) end

---@param place tellus.Place
---@return integer column
---@return integer row
function Map:cell(place) end

---In the order of the file.
---@param filter? { layer: (string|tellus.MapLayer)?, class: string?, name: string? }
---@return tellus.MapObject[]
function Map:objects(filter) end

---The first with this name or id.
---@param key string|integer
---@return tellus.MapObject?
function Map:object(key) end

---Spawns an entity at the object's place, with those of its properties that are fields.
---@param object tellus.MapObject
---@param fields? table As for `tellus.spawn`, over those.
---@param kind? string The object's class by default.
---@return tellus.Entity
function Map:spawn(object, fields, kind) end

---Makes an orthogonal map the tile grid of its plane.
---@param options? tellus.MapGridOptions
function Map:grid(options) end

---- Factories

tellus.items = {}

---@alias tellus.Direction "north"|"east"|"south"|"west"
---@alias tellus.Side "either"|"left"|"right"
---@alias tellus.Agent "hand"|"belt"|"arm"|"drill"
---@alias tellus.Counts table<string, integer> By item.

---@class tellus.ItemType
---@field stack? integer 100 by default.
---@field fuel? number Joules.
---@field tile? string Of the tile grid, on which drills mine it.

---@class tellus.Recipe
---@field seconds number At speed 1.
---@field ingredients tellus.Counts
---@field products tellus.Counts
---@field category? string "crafting" by default.

---@class tellus.StructureType
---@field handler string
---@field width? integer In tiles, facing north.
---@field height? integer
---@field speed? number
---@field cycle? integer Steps that an arm takes, there and back.
---@field reach? integer
---@field power? number Watts of fuel.
---@field category? string
---@field stacks? integer
---@field ports? { x: number, y: number }[] In tiles from its centre.

---@class tellus.Catalogue
---@field items table<string, tellus.ItemType>
---@field recipes? table<string, tellus.Recipe>
---@field structures table<string, tellus.StructureType>

---@class tellus.Setup
---@field recipe? string|false
---@field item? string|false A filter, a drill's ore, or what a source gives.
---@field right_item? string|false
---@field input? tellus.Side|false
---@field output? tellus.Side|false
---@field exit? boolean

---@class tellus.Placement: tellus.Setup
---@field type string
---@field x integer Its tile of least x and y.
---@field y integer
---@field direction? tellus.Direction In which items go.
---@field plane? string

---@class tellus.Structure: tellus.Placement
---@field handler string
---@field entity tellus.Entity
---@field width integer As it now faces.
---@field height integer
---@field activity "idle"|"working"|"unfuelled"|"blocked"
---@field progress number From 0 to 1.
local Structure = {}

---@return boolean
function Structure:exists() end

---@return tellus.Counts
function Structure:contents() end

---@param item string
---@param count integer
---@return integer inserted
function Structure:insert(item, count) end

---@param item string
---@param count integer
---@return integer extracted
function Structure:extract(item, count) end

---@param direction tellus.Direction
---@return true?
---@return string? reason
function Structure:rotate(direction) end

---@param setup tellus.Setup
---@return tellus.Counts? spilt
---@return string? reason
function Structure:configure(setup) end

---@return tellus.Counts spilt
function Structure:remove() end

---This and the four that follow are for a handler written in Lua.
---@param item string
---@param count integer
---@return integer produced
function Structure:produce(item, count) end

---@param item string
---@param count integer
---@return integer consumed
function Structure:consume(item, count) end

---@param port integer
---@param item string
---@return boolean placed
function Structure:place(port, item) end

---@param port integer
---@param wanted? string|string[]
---@return string? item
function Structure:take(port, wanted) end

---@param port integer
---@return string[] wanted
function Structure:ask(port) end

---@alias tellus.Meeting
---| fun(self: tellus.Structure, item: string, by: tellus.Agent, x: number, y: number): any

---@class tellus.ItemHandler
---@field accepts? tellus.Meeting
---@field accept? tellus.Meeting
---@field wants? fun(self: tellus.Structure, by: tellus.Agent, x: number, y: number): string[]?
---@field offers? tellus.Meeting
---@field give? tellus.Meeting
---@field act? fun(self: tellus.Structure): number? Returns the seconds until it acts again.
---@field by? tellus.Agent What it places and takes as; "arm" by default.
---@field fields? table<string, tellus.Type>

---@param name string
---@param handler tellus.ItemHandler
function tellus.items.handler(name, handler) end

---@param catalogue tellus.Catalogue
function tellus.items.declare(catalogue) end

---@param placement tellus.Placement
---@return tellus.Structure?
---@return string? reason
function tellus.items.build(placement) end

---@param place tellus.Place
---@return tellus.Structure?
function tellus.items.at(place) end

---@param entity tellus.Entity
---@return tellus.Structure?
function tellus.items.find(entity) end

---@param type? string
---@return tellus.Structure[]
function tellus.items.all(type) end

---@param item string
---@return integer
function tellus.items.made(item) end

---@param item string
---@return integer
function tellus.items.used(item) end

---- The outside

---Allows requests to one scheme, host and port.
---@param name string By which the operator knows it.
---@param url string Such as "https://api.example.com", with no path.
function tellus.host(name, url) end

---@class tellus.Request
---@field url string At a host that is allowed.
---@field query? table<string, string|number|boolean> Added to the URL, escaped.
---@field method? "GET"|"HEAD"|"POST"|"PUT"|"PATCH"|"DELETE" POST if there is a body, else GET.
---@field headers? table<string, string|number|boolean>
---@field body? string
---@field json? any In place of a body.
---@field timeout? number In seconds: 10 by default, and at most 120.

---@alias tellus.Failure "timeout"|"too_large"|"broken"|"restarted"|"unreachable"|"offline"

---@class tellus.Reply
---@field ok boolean Whether the status is from 200 to 299.
---@field status integer? Nil after a failure.
---@field headers table<string, string> By their names in lower case.
---@field body string
---@field error tellus.Failure?
---@field detail string? Of a failure, for people.

---Declares what is done with the outcome of a request.
---@param name string
---@param handler fun(reply: tellus.Reply, data: table, id: integer)
function tellus.reply(name, handler) end

---Asks for an HTTP request, which is made if the running handler succeeds.
---@param request tellus.Request
---@param name? string Of the reply's handler.
---@param data? table For that handler.
---@return integer id
function tellus.request(request, name, data) end

---Declares a command that only a backend can send. What the handler returns is its result.
---@param name string
---@param handler fun(args: table): any
function tellus.backend(name, handler) end

---The player with this id, if it is present.
---@param id integer
---@return tellus.Player?
function tellus.player(id) end

---The player with this account, if it is present.
---@param account integer
---@return tellus.Player?
function tellus.player_of(account) end

tellus.json = {}

---@type userdata Is encoded as null.
tellus.json.null = nil

---@type userdata Is encoded as {}, whereas an empty table is [].
tellus.json.empty_object = nil

---@param value any
---@return string
function tellus.json.encode(value) end

---Null becomes nil, but false as an item of a list.
---@param text string
---@return any value
---@return string? fault If the text is not JSON.
function tellus.json.decode(text) end

---- Tests

---@class tellus.Test
local Test = {}

---Declares a test, which gets a fresh world. Only the files in tests/ have this.
---@param name string
---@param body fun(t: tellus.Test)
function tellus.test(name, body) end

---Adds a new guest, or the holder of an account.
---@param name? string
---@param account? integer
---@return tellus.Player player Nil if it is banned.
---@return string? ban
function Test.join(name, account) end

---Brings back one who has left.
---@param player tellus.Player
---@return tellus.Player? player Nil if it is banned.
---@return string? ban
function Test.rejoin(player) end

---What the player was told, if it has been kicked or banned since it last joined.
---@param player tellus.Player
---@return string?
function Test.kicked(player) end

---@param player tellus.Player
function Test.leave(player) end

---Sends a command, and runs one tick.
---@param player tellus.Player
---@param command string
---@param args? table<string, any>
---@param options? { ago: number? } If it rewinds: the age of what its sender saw, in seconds.
---@return boolean ok
---@return any answer The result, or the reason for a refusal.
function Test.send(player, command, args, options) end

---The events that the player has heard since the last call.
---@param player tellus.Player
---@return { name: string, args: table<string, any> }[]
function Test.events(player) end

---Runs ticks until a player is not on its way between scenes, and looks at the one where it lives.
---@param player tellus.Player
---@return string scene
function Test.follow(player) end

---Looks at a scene: from now on the test reads and writes its world.
---@param scene string
---@return boolean exists
function Test.visit(scene) end

---Has a player's client ask for a scene, and follows the player.
---@param player tellus.Player
---@param scene string
---@param type? string Makes the scene with this type, if there is none.
---@return boolean ok
---@return string? why
function Test.wish(player, scene, type) end

---@class tellus.OpenRequest
---@field id integer
---@field host string Its name.
---@field method string
---@field url string
---@field headers table<string, string> By their names in lower case.
---@field body string

---The requests that wait for an outcome, oldest first.
---@return tellus.OpenRequest[]
function Test.requests() end

---@class tellus.FakeReply
---@field status? integer 200 by default.
---@field headers? table<string, string>
---@field body? string
---@field json? any In place of a body.
---@field error? tellus.Failure In place of all those.

---Gives a request its outcome, and runs one tick.
---@param request tellus.OpenRequest
---@param reply? tellus.FakeReply
function Test.reply(request, reply) end

---Sends a backend's command, and runs one tick.
---@param command string
---@param args? table
---@return boolean ok
---@return any answer The result, or the reason for a refusal.
function Test.backend(command, args) end

---@param ticks? integer One by default.
function Test.step(ticks) end

---@param seconds number
function Test.wait(seconds) end

---Fails unless the two are equal. Tables are compared by what they hold.
---@param actual any
---@param expected any
function Test.equal(actual, expected) end

---@param actual number
---@param expected number
---@param tolerance number
function Test.near(actual, expected, tolerance) end

---- Bots, whose turns are calls of the function that bot.lua returns

---An entity as a bot's player is told of it. Read only, and good for one turn.
---@class tellus.Seen
---@field id integer Lasts while it is in view.
---@field kind string
---@field x number
---@field y number
---@field z number
---@field facing number
---@field plane string
---@field mine boolean Whether the bot's player owns it.
---@field step table<string, any> The pairs of its newest step.
---@field progress number How far along that step is, from 0 to 1.
---@field [string] any The fields of its kind.
local Seen = {}

---@param place tellus.Seen|tellus.Point
---@return number
function Seen:distance(place) end

---@class tellus.Bot
---@field avatar tellus.Seen?
---@field number integer From 1.
---@field plane string? The plane that it sees.
---@field scene string The name of its player's scene.
---@field scene_type string
---@field time number The world's age in seconds.
local Bot = {}

---The entities in view, nearest first, without the avatar.
---@param kind? string
---@param radius? number
---@return tellus.Seen[]
function Bot.nearby(kind, radius) end

---@param kind? string
---@param test? fun(entity: tellus.Seen): any
---@return tellus.Seen?
function Bot.nearest(kind, test) end

---Sends a command, at most 8 in a turn. The bot is not told the answer.
---@param command string
---@param args? table<string, any>
function Bot.send(command, args) end

---Holds an input, which is sent for each tick until another is held. Nil lets go.
---@param command? string
---@param args? table<string, any>
function Bot.input(command, args) end

---Asks for a public scene, or for "main". The bot is not told of a refusal.
---@param scene string
---@param type? string Creates the scene, if there is none.
function Bot.join(scene, type) end

---One of the choices, picked at random and kept for that long.
---@generic Choice
---@param seconds number
---@param choices Choice[]
---@return Choice
function Bot.whim(seconds, choices) end

---- Scenes

---@alias tellus.Bounce fun(scene: string, why: string, name: string?, data: table)

---@class tellus.SceneType
---@field capacity? integer The most players who can be present. By default there is no limit.
---@field public public? boolean Clients may list, join and make such scenes.
---@field close_after? number|false Seconds with nobody present. 60 if it is public, or else never.
---@field start? fun(data: table) Runs once, when a scene of this type is made.

---Declares a type of scene.
---@param name string
---@param options? tellus.SceneType
function tellus.scene_type(name, options) end

---Declares that entities of a kind never travel with a player.
---@param kind string
function tellus.stationary(kind) end

---@class tellus.Scene
---@field name string
---@field type string
---@field players integer Those present, and seats that are kept for others.
---@field capacity integer?

---The scene in which the handler is running.
---@return tellus.Scene
function tellus.scene() end

---Has a scene made, unless there is one of this name.
---@param name string 1 to 48 of a-z, 0-9, - and _.
---@param type string
---@param data? table For the type's start handler.
function tellus.open_scene(name, type, data) end

---Has a scene send all who live in it to main, and then end for good.
---@param name? string By default, this one.
function tellus.close_scene(name) end

---Declares what is done with a message from a scene.
---@param name string
---@param handler fun(data: table, from: string)
function tellus.message(name, handler) end

---Sends a message if the running handler succeeds. It arrives once and in order, or else bounces.
---@param scene string
---@param name string
---@param data? table
function tellus.send(scene, name, data) end
