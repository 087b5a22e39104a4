// A page's client has one thread, so a lock has nothing to do.
#ifndef TL_WEB_PTHREAD_H
#define TL_WEB_PTHREAD_H

#define pthread_mutex_t char
#define pthread_mutex_init(mutex, attributes) 0
#define pthread_mutex_destroy(mutex) ((void)(mutex))
#define pthread_mutex_lock(mutex) ((void)(mutex))
#define pthread_mutex_unlock(mutex) ((void)(mutex))

#endif
