// Predicts and explains the last step of one patient's rows, through the C interface.
//
//   predict MODEL                      lists the model's features
//   predict MODEL 53,82,, 53,90,61,3   a row an argument, in the order of those features; an empty cell is a gap

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <titrate.h>

[[noreturn]] static void stop(const char* cause) {
  fprintf(stderr, "predict: %s\n", cause);
  exit(EXIT_FAILURE);
}

static void check(titrate_status status) {
  if (status != TITRATE_OK) stop(titrate_last_error());
}

static float* floats(int64_t count) {
  float* array = calloc(count, sizeof(float));
  if (array == nullptr) stop("out of memory");
  return array;
}

static void read_row(const char* text, int64_t width, float* row) {
  for (int64_t column = 0; column < width; ++column) {
    char* end;
    const float value = strtof(text, &end);
    if (*end != (column + 1 < width ? ',' : '\0')) stop("a row needs a number or nothing for each feature");
    row[column] = end == text ? NAN : value;
    text = end + 1;
  }
}

static void report(const titrate_model* model, const titrate_rows* rows) {
  const int64_t outputs = titrate_output_count(model);
  const int64_t size = rows->count * outputs;
  const int64_t cells = 2 + rows->width;  // The base, the prediction, and the features.
  float* predictions = floats(size);
  float* explanations = floats(size * cells);
  check(titrate_predict(model, rows, predictions, size));
  check(titrate_explain(model, rows, nullptr, explanations, size * cells));
  for (int64_t output = 0; output < outputs; ++output) {
    const int64_t at = size - outputs + output;
    printf("%s %.4f\n", titrate_output_name(model, output), predictions[at]);
    for (int64_t feature = 0; feature < rows->width; ++feature) {
      printf("  %+.4f from %s\n", explanations[at * cells + 2 + feature], titrate_feature_name(model, feature));
    }
  }
  if (*titrate_caveat(model) != '\0') printf("note: %s\n", titrate_caveat(model));
  free(explanations);
  free(predictions);
}

int main(int count, char** words) {
  if (count < 2) stop("usage: predict MODEL [ROW...]");
  titrate_model* model;
  check(titrate_load(words[1], 1, &model));
  const int64_t width = titrate_feature_count(model);
  const int64_t steps = count - 2;
  if (steps == 0) {
    for (int64_t feature = 0; feature < width; ++feature) puts(titrate_feature_name(model, feature));
  } else {
    float* values = floats(steps * width);
    for (int64_t step = 0; step < steps; ++step) read_row(words[2 + step], width, values + step * width);
    report(model, &(titrate_rows){.values = values, .count = steps, .width = width, .sequences = 1, .lengths = &steps});
    free(values);
  }
  titrate_free(model);
}
