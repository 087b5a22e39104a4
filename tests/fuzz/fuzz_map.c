// The reader of Tiled maps, and what a game then does with one. A record is a file, which is
// named by its op, and "0" is the map.
//
// No path that is asked for leaves the folder. What is read has cells that agree with its counts,
// can be made into a grid and packed for clients, and reads the same a second time.
#include "script.h"

#include "maps/grid.h"
#include "maps/path.h"
#include "maps/scenery.h"

#include <stdlib.h>
#include <string.h>

enum {
    FILES = 5,
    MOST_CELLS = 1 << 14, // of a grid
    MOST_WORK = 1 << 20,
};

static tl_status read_file(void *context, const char *path, tl_bytes *contents, tl_error *error) {
    require(tl_map_path_is_inside(path) && strchr(path, '\\') == NULL, "%s was asked for", path);
    const tl_bytes *files = context;
    int number = path[0] - '0';
    if (number < 0 || number >= FILES || path[1] != '\0' || files[number].data == NULL) {
        tl_error_set(error, TL_NOT_FOUND, "there is no file %s", path);
        return TL_NOT_FOUND;
    }
    *contents = files[number];
    return TL_OK;
}

static void check_cells(const tl_map_layer *layer) {
    uint32_t count = 0;
    int64_t last = INT64_MIN;
    for (tl_map_walk walk = {0}; tl_map_next_cell(layer, &walk); count++) {
        int64_t order = walk.row * ((int64_t)1 << 32) + walk.column;
        require(order > last, "cells are out of order");
        assert_int_equal(tl_map_gid(layer, walk.column, walk.row), walk.gid);
        last = order;
    }
    require(count <= layer->nonzero && layer->nonzero <= layer->cells, "the counts disagree");
}

typedef struct effort {
    uint64_t work;
    jmp_buf exhausted;
} effort;

static uint8_t mark_of_class(void *context, const char *name) {
    (void)context;
    return name[0] & 1 ? 'x' : 0;
}

static void spend(void *context, uint64_t work) {
    effort *self = context;
    if ((self->work += work) > MOST_WORK) {
        longjmp(self->exhausted, 1);
    }
}

static void make_grid(const tl_tiled_map *map, const uint8_t *of_layers) {
    double size = (tl_map_number(map->tree, "columns") + 1) * tl_map_number(map->tree, "rows");
    if (size > MOST_CELLS || size < 1) {
        return;
    }
    uint8_t *rows = malloc((size_t)size);
    require(rows != NULL, "out of memory");
    effort spent = {0};
    if (setjmp(spent.exhausted) == 0) {
        tl_map_write_rows(map, &(tl_map_marks){mark_of_class, of_layers, '.', spend, &spent}, rows);
        assert_int_equal(rows[(size_t)size - 1], '\n');
    }
    free(rows);
}

static void use(const tl_tiled_map *map) {
    bool *shown = calloc(map->layers.count + 1, sizeof *shown);
    uint8_t *of_layers = calloc(map->layers.count + 1, 1);
    require(shown != NULL && of_layers != NULL, "out of memory");
    for (size_t i = 0; i < map->layers.count; i++) {
        check_cells(&map->layers.items[i]);
        shown[i] = true;
        of_layers[i] = '#';
    }
    make_grid(map, of_layers);
    tl_packed_map packed = {0};
    tl_error error = {0};
    if (!succeeded(tl_map_pack(map, shown, 1 << 20, &packed, &error), &error)) {
        require(error.status != TL_NO_MEMORY, "the tree cannot be written");
    }
    tl_free(NULL, packed.items);
    free(shown);
    free(of_layers);
}

void fuzz_run(tl_bytes input) {
    tl_bytes files[FILES] = {{0}};
    for (script_record next = {0}; script_next(&input, FILES, &next);) {
        free((void *)files[next.op].data);
        files[next.op] = (tl_bytes){exact_copy(next.bytes.data, next.bytes.size), next.bytes.size};
    }
    tl_map_options options = {.read = read_file, .files = files, .confined = true};
    options.project = files[FILES - 1].data != NULL ? "4" : NULL;
    tl_error error = {0};
    tl_tiled_map *map = tl_map_read("0", &options, &error);
    if (succeeded(map != NULL ? TL_OK : error.status, &error) && map != NULL) {
        use(map);
        tl_tiled_map *again = tl_map_read("0", &options, &error);
        require(again != NULL && json_equal(map->tree, again->tree), "it reads another way");
        tl_map_destroy(again);
    } else {
        require(error.status != TL_NO_MEMORY, "%s", error.message);
    }
    tl_map_destroy(map);
    for (int i = 0; i < FILES; i++) {
        free((void *)files[i].data);
    }
}

// Each has single quotes for double.
static const char *const maps[] = {
    "<map orientation='orthogonal' width='2' height='2' tilewidth='8' tileheight='8'>"
    "<tileset firstgid='1' source='1'/><group name='g' offsetx='8' tintcolor='#ff8000'>"
    "<layer width='2' height='2'><data encoding='csv'>1,2,0,2147483651</data></layer>"
    "<layer width='1' height='1'><data encoding='base64' compression='zlib'>eJxjZGBgAAAACAAC"
    "</data></layer><layer width='1' height='1'><data encoding='base64' compression='zstd'>"
    "KLUv/SAEIQAAAQAAAA==</data></layer></group><imagelayer><image source='public/a'/></imagelayer>"
    "<objectgroup><object id='1' template='2' rotation='30'/><object type='a' width='9' height='9'>"
    "<ellipse/></object><object><polygon points='0,0 9,0 9,9'/></object><object><text bold='1'>a"
    "</text><properties><property name='a' type='list'><item type='class'><properties><property "
    "name='b' type='int' value='1'/></properties></item></property></properties></object>"
    "</objectgroup></map>",

    "<map infinite='1' orientation='isometric' tilewidth='8' tileheight='4'><layer><data>"
    "<chunk x='-17' y='15' width='1' height='2'><tile "
    "gid='1'/><tile/></chunk></data></layer></map>",

    "{'type':'map','infinite':true,'tilewidth':8,'tileheight':8,'tilesets':[{'firstgid':1,"
    "'tiles':[{'id':4,'class':'c','image':'public/b','animation':[{'tileid':4,'duration':1}]}]}],"
    "'properties':[{'name':'a','type':'class','value':{'b':[{'type':'float','value':1.5}]}}],"
    "'layers':[{'type':'tilelayer','chunks':[{'x':-1,'y':0,'width':2,'height':1,'data':[5,0]}]},"
    "{'type':'objectgroup','objects':[{'template':'3'},{'gid':5},{'capsule':true,'width':9},"
    "{'polyline':[{'x':0,'y':0},{'x':9,'y':9}]}]}]}",
};

static const char *const parts[] = {
    "<tileset tilewidth='8' tileheight='8' objectalignment='top'><image source='public/a' "
    "width='16' height='16'/><tile id='1' type='b'><animation><frame tileid='0' duration='9'/>"
    "</animation><objectgroup><object><point/></object></objectgroup></tile></tileset>",
    "<template><tileset firstgid='1' source='a/../1'/><object gid='2' name='n'/></template>",
    "{'type':'template','object':{'template':'2','visible':false}}",
    "{'propertyTypes':[{'name':'a','members':[{'name':'m','type':'class','propertyType':'b','value'"
    ":{}}]},"
    "{'name':'b','members':[{'name':'n','type':'int','value':1}]}]}",
};

static void add_file(script *seed, int number, const char *sample) {
    char *text = strdup(sample);
    require(text != NULL, "out of memory");
    for (char *quote = text; (quote = strchr(quote, '\'')) != NULL;) {
        *quote = '"';
    }
    script_add_text(seed, number, text);
    free(text);
}

void fuzz_make_seeds(void) {
    for (size_t i = 0; i < TL_COUNT_OF(maps); i++) {
        script seed = {0};
        add_file(&seed, 0, maps[i]);
        for (int part = 0; part < (int)TL_COUNT_OF(parts); part++) {
            add_file(&seed, part + 1, parts[part]);
        }
        fuzz_save_seed(&seed);
    }
}
