// Writing Prometheus's text format. The caller checks the stream at the end.
#ifndef TL_HOST_EXPOSITION_H
#define TL_HOST_EXPOSITION_H

#include <stdio.h>

#define TL_PROMETHEUS_TEXT "text/plain; version=0.0.4; charset=utf-8"

// Keys and their values, in turn.
#define TL_LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

// A name that ends in _total is a counter's, and any other a gauge's.
void tl_metric_introduce(FILE *out, const char *name, const char *help);

// The labels may be NULL.
void tl_metric_sample(FILE *out, const char *name, const char *const *labels, double value);

// Both, for one that has no labels.
void tl_metric(FILE *out, const char *name, const char *help, double value);

#endif
