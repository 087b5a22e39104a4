// Throwing away folders that were made to be thrown away.
#ifndef TL_HOST_SCRAP_H
#define TL_HOST_SCRAP_H

// Removes as much of it as it can, and follows no link.
void tl_scrap_folder(const char *folder);

#endif
