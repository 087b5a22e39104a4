// Stands in for parts of wasi-libc that would only add to the download.
#include <string.h>

// Each of these three is one instruction.
void *memcpy(void *restrict to, const void *restrict from, size_t size) {
    return __builtin_memcpy(to, from, size);
}

void *memmove(void *to, const void *from, size_t size) {
    return __builtin_memmove(to, from, size);
}

void *memset(void *to, int byte, size_t size) {
    return __builtin_memset(to, byte, size);
}

// Only printf's %m would call it.
char *strerror(int number) {
    (void)number;
    return "";
}
