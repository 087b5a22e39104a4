// The processor's clock, which stands still while a thread waits or the machine is suspended.
#ifndef TL_HOST_CLOCK_H
#define TL_HOST_CLOCK_H

double tl_cpu_seconds(void);         // that this thread has used
double tl_process_cpu_seconds(void); // and all of this process's together

#endif
