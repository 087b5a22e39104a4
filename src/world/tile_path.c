// Paths over a tile grid, by A*. Its memory follows the tiles searched, not the grid's size.
#include "world/tiles.h"

#include "base/error.h"

enum {
    STRAIGHT = 70,
    DIAGONAL = 99,      // within a part in 10,000 of the square root of 2
    WORK_PER_TILE = 64, // of the limit. Only a large body, whose every move is swept, gets near it
};

typedef struct search {
    const tl_allocator *allocator;
    tl_tiling *scratch;
    const tl_tile_grid *grid;
    tl_path_options options;
    tl_sweeper body;
    bool large; // the body does not fit within a tile
    tl_xy from, to;
    uint32_t goal; // a tile
} search;

static uint32_t tile_at(const tl_tile_grid *grid, tl_xy point) {
    return (uint32_t)(point.at[1] / grid->size * grid->across.at[0] + point.at[0] / grid->size);
}

static tl_xy place_of(const tl_tile_grid *grid, uint32_t tile) {
    uint32_t columns = (uint32_t)grid->across.at[0];
    return (tl_xy){{tile % columns, tile / columns}};
}

static tl_xy centre_of(const tl_tile_grid *grid, uint32_t tile) {
    tl_xy place = place_of(grid, tile);
    int64_t size = grid->size;
    return (tl_xy){{place.at[0] * size + size / 2, place.at[1] * size + size / 2}};
}

// A large body may not fit at the centre of its first tile, so it sets out from where it stands.
static tl_xy point_of(const search *path, const tl_path_node *node) {
    return path->large && node->parent == TL_ABSENT ? path->from
                                                    : centre_of(path->grid, node->tile);
}

// ---- The leads, in a binary heap

// Ties go to the lead that is nearer the goal, and then to the tile that was reached first.
static bool precedes(tl_path_lead a, tl_path_lead b) {
    if (a.estimate != b.estimate) {
        return a.estimate < b.estimate;
    }
    return a.rest != b.rest ? a.rest < b.rest : a.node < b.node;
}

static bool push_lead(search *path, tl_path_lead lead) {
    if (!TL_PUSH(path->allocator, &path->scratch->leads, lead)) {
        return false;
    }
    tl_path_lead *leads = path->scratch->leads.items;
    size_t at = path->scratch->leads.count - 1;
    for (; at > 0 && precedes(lead, leads[(at - 1) / 2]); at = (at - 1) / 2) {
        leads[at] = leads[(at - 1) / 2];
    }
    leads[at] = lead;
    return true;
}

static tl_path_lead pop_lead(tl_tiling *scratch) {
    tl_path_lead *leads = scratch->leads.items;
    size_t count = --scratch->leads.count;
    tl_path_lead best = leads[0];
    size_t at = 0;
    for (size_t child = 1; child < count; child = 2 * at + 1) {
        child += child + 1 < count && precedes(leads[child + 1], leads[child]);
        if (!precedes(leads[child], leads[count])) {
            break;
        }
        leads[at] = leads[child];
        at = child;
    }
    leads[at] = leads[count];
    return best;
}

// ---- The search

static uint32_t least_cost_to_goal(const search *path, uint32_t tile) {
    tl_xy a = place_of(path->grid, tile);
    tl_xy b = place_of(path->grid, path->goal);
    int64_t columns = TL_MAX(a.at[0] - b.at[0], b.at[0] - a.at[0]);
    int64_t rows = TL_MAX(a.at[1] - b.at[1], b.at[1] - a.at[1]);
    int64_t saving = path->options.four_way ? 0 : 2 * STRAIGHT - DIAGONAL;
    return (uint32_t)((columns + rows) * STRAIGHT - TL_MIN(columns, rows) * saving);
}

static bool fits(search *path, const tl_path_node *way) {
    if (!path->large || way->parent == TL_ABSENT) {
        return true;
    }
    tl_xy from = point_of(path, &path->scratch->nodes.items[way->parent]);
    return tl_sweep_is_clear(&path->body, from, point_of(path, way));
}

// Notes a way to a tile, if it is the cheapest yet and the body fits. False when memory runs out.
static bool reach(search *path, tl_path_node way) {
    tl_tiling *scratch = path->scratch;
    uint32_t node = tl_table_get(&scratch->node_of, way.tile);
    if ((node != TL_ABSENT && scratch->nodes.items[node].cost <= way.cost) || !fits(path, &way)) {
        return true;
    }
    if (node == TL_ABSENT) {
        node = (uint32_t)scratch->nodes.count;
        if (!TL_RESERVE(path->allocator, &scratch->nodes, (size_t)node + 1) ||
            !tl_table_set(&scratch->node_of, path->allocator, way.tile, node)) {
            return false;
        }
        scratch->nodes.count++;
    }
    scratch->nodes.items[node] = way;
    uint32_t rest = least_cost_to_goal(path, way.tile);
    return push_lead(path, (tl_path_lead){way.cost + rest, rest, node});
}

static bool expand(search *path, uint32_t index) {
    static const int moves[8][2] = {{1, 0}, {0, 1},  {-1, 0},  {0, -1},
                                    {1, 1}, {-1, 1}, {-1, -1}, {1, -1}};
    const tl_tile_grid *grid = path->grid;
    tl_path_node node = path->scratch->nodes.items[index];
    tl_xy place = place_of(grid, node.tile);
    for (int i = 0; i < (path->options.four_way ? 4 : 8); i++) {
        int64_t column = place.at[0] + moves[i][0];
        int64_t row = place.at[1] + moves[i][1];
        tl_tile_type type = tl_tile_type_at(grid, column, row);
        bool diagonal = i >= 4;
        path->body.work++;
        if (type.solid || (diagonal && (tl_tile_type_at(grid, column, place.at[1]).solid ||
                                        tl_tile_type_at(grid, place.at[0], row).solid))) {
            continue;
        }
        uint64_t cost = node.cost + (uint64_t)type.cost * (diagonal ? DIAGONAL : STRAIGHT);
        tl_path_node way = {cost, (uint32_t)(row * grid->across.at[0] + column), index};
        if (!reach(path, way)) {
            return false;
        }
    }
    return true;
}

// Leaves `outcome` alone if there is no way. False when memory runs out.
static bool find_goal(search *path, tl_path_outcome *outcome) {
    tl_tiling *scratch = path->scratch;
    for (size_t i = 0; i < scratch->nodes.count; i++) {
        tl_table_remove(&scratch->node_of, scratch->nodes.items[i].tile);
    }
    scratch->nodes.count = 0;
    scratch->leads.count = 0;
    bool well = reach(path, (tl_path_node){0, tile_at(path->grid, path->from), TL_ABSENT});
    for (uint32_t searched = 0; well && scratch->leads.count > 0;) {
        tl_path_lead lead = pop_lead(scratch);
        const tl_path_node *node = &scratch->nodes.items[lead.node];
        if (lead.estimate != node->cost + lead.rest) {
            continue; // a cheaper way there was found since
        }
        uint64_t limit = path->options.limit;
        if (node->tile == path->goal || searched == limit ||
            path->body.work > limit * WORK_PER_TILE) {
            *outcome = node->tile == path->goal ? TL_PATH_FOUND : TL_PATH_TOO_FAR;
            break;
        }
        searched++;
        well = expand(path, lead.node);
    }
    return well;
}

// ---- Waypoints

// Lists the start, and then a point for each tile up to the goal's node.
static bool trace_route(search *path, uint32_t goal) {
    tl_tiling *scratch = path->scratch;
    const tl_path_node *nodes = scratch->nodes.items;
    size_t count = 1;
    for (uint32_t node = goal; node != TL_ABSENT; node = nodes[node].parent) {
        count++;
    }
    if (!TL_RESERVE(path->allocator, &scratch->route, count + 1)) {
        return false;
    }
    tl_xy *route = scratch->route.items;
    size_t at = count;
    for (uint32_t node = goal; node != TL_ABSENT; node = nodes[node].parent) {
        route[--at] = point_of(path, &nodes[node]);
    }
    route[0] = path->from;

    // The centres of the last tile and the first are needed only to get round something.
    if (tl_sweep_is_clear(&path->body, route[count - 2], path->to)) {
        route[count - 1] = path->to;
    } else if (tl_sweep_is_clear(&path->body, route[count - 1], path->to)) {
        route[count++] = path->to;
    }
    if (count > 2 && tl_sweep_is_clear(&path->body, route[0], route[2])) {
        memmove(route + 1, route + 2, (--count - 1) * sizeof *route);
    }
    scratch->route.count = count;
    return true;
}

// A short cut may cross no tile that is dearer than the cheapest of those that it replaces.
static bool can_cut(search *path, size_t first, size_t last) {
    const tl_xy *route = path->scratch->route.items;
    const tl_tile_grid *grid = path->grid;
    path->body.dearest = TL_DEAREST_TILE;
    for (size_t i = first + 1; i <= last; i++) {
        int cost = grid->types[grid->tiles[tile_at(grid, route[i])]].cost;
        path->body.dearest = TL_MIN(path->body.dearest, cost);
    }
    return tl_sweep_is_clear(&path->body, route[first], route[last]);
}

// Looks twice as far each time, then halves back, so that a long leg costs little more than its
// length.
static size_t end_of_leg(search *path, size_t first) {
    size_t last = path->scratch->route.count - 1;
    size_t reached = first + 1;
    size_t blocked = last + 1;
    while (blocked - reached > 1) {
        size_t next = blocked > last ? TL_MIN(2 * reached - first, last) : (reached + blocked) / 2;
        if (can_cut(path, first, next)) {
            reached = next;
        } else {
            blocked = next;
        }
    }
    return reached;
}

static bool list_waypoints(const tl_world *world, search *path, tl_path *found) {
    tl_tiling *scratch = path->scratch;
    uint32_t goal = tl_table_get(&scratch->node_of, path->goal);
    if (!trace_route(path, goal) ||
        !TL_RESERVE(path->allocator, &scratch->points, scratch->route.count)) {
        return false;
    }
    for (size_t at = 0; at + 1 < scratch->route.count;) {
        at = path->options.smooth ? end_of_leg(path, at) : at + 1;
        scratch->points.items[found->count++] =
            tl_tiles_point_out(world, path->grid, scratch->route.items[at]);
    }
    found->points = scratch->points.items;
    found->cost = scratch->nodes.items[goal].cost;
    return true;
}

static tl_status set_out(tl_world *world, tl_plane plane, tl_point from, tl_point to, search *path,
                         tl_error *error) {
    TL_TRY(tl_tiles_require(world, plane, &path->grid, error));
    TL_TRY(tl_sweeper_make(world, path->grid, path->options.body, &path->body, error));
    TL_TRY(tl_tiles_point_on(world, path->grid, from, &path->from, error));
    TL_TRY(tl_tiles_point_in(world, path->grid, to, &path->to, error));
    if (path->options.limit > TL_MAX_SEARCH) {
        return TL_FAIL(error, TL_RANGE, "a search's limit is at most %d tiles, not %u",
                       TL_MAX_SEARCH, path->options.limit);
    }
    path->options.limit = path->options.limit != 0 ? path->options.limit : TL_DEFAULT_SEARCH;
    path->large = TL_MAX(path->body.half.at[0], path->body.half.at[1]) > path->grid->size / 2;
    path->scratch = world->tiling;
    path->allocator = world->allocator;
    return TL_OK;
}

tl_status tl_tiles_path(tl_world *world, tl_plane plane, tl_point from, tl_point to,
                        const tl_path_options *options, tl_path *path, tl_error *error) {
    search under_way = {0};
    if (options != NULL) {
        under_way.options = *options;
    }
    TL_TRY(set_out(world, plane, from, to, &under_way, error));
    const tl_tile_grid *grid = under_way.grid;
    tl_path found = {.outcome = TL_PATH_UNREACHABLE};
    if (tl_tiles_hold(grid, under_way.to)) {
        under_way.goal = tile_at(grid, under_way.to);
        bool open = !grid->types[grid->tiles[under_way.goal]].solid;
        if (open && !find_goal(&under_way, &found.outcome)) {
            return TL_OUT_OF_MEMORY(error);
        }
    }
    if (found.outcome == TL_PATH_FOUND && !list_waypoints(world, &under_way, &found)) {
        return TL_OUT_OF_MEMORY(error);
    }
    found.work = under_way.body.work;
    *path = found;
    return TL_OK;
}
