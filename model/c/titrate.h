// The C interface: predictions and explanations from a stored model, on the CPU. It is C99, and can be read as C++.
//
// Any number of threads may call these at once, on one model or on many; only titrate_free must come after all other
// calls on its model. A call that fails writes none of its results.

#ifndef TITRATE_H
#define TITRATE_H

#include <stdint.h>

#ifdef __cplusplus
#define TITRATE_NOEXCEPT noexcept
extern "C" {
#else
#define TITRATE_NOEXCEPT
#endif

typedef enum titrate_status {
  TITRATE_OK = 0,
  TITRATE_FAILURE = 1,    // None of those below.
  TITRATE_BAD_INPUT = 2,  // The model's files or the rows' values cannot be used.
  TITRATE_MISUSE = 3,     // A null pointer, or sizes that do not fit each other or the model.
  TITRATE_OUT_OF_MEMORY = 4
} titrate_status;

// The cause of this thread's latest failure, in UTF-8. It lasts until the thread's next one.
const char* titrate_last_error(void) TITRATE_NOEXCEPT;

// Such as "0.1.0".
const char* titrate_version(void) TITRATE_NOEXCEPT;

typedef struct titrate_model titrate_model;

// Opens a model's folder or an XGBoost JSON file; on failure, *model is NULL. Each call on the model uses up to
// `threads` threads: with 1, only its caller's. Results do not depend on that number.
titrate_status titrate_load(const char* path, int32_t threads, titrate_model** model) TITRATE_NOEXCEPT;

// Takes NULL too.
void titrate_free(titrate_model* model) TITRATE_NOEXCEPT;

// These give 0 or NULL for a null model or an index out of range. Their strings last as long as the model.
int64_t titrate_feature_count(const titrate_model* model) TITRATE_NOEXCEPT;
const char* titrate_feature_name(const titrate_model* model, int64_t index) TITRATE_NOEXCEPT;
int64_t titrate_output_count(const titrate_model* model) TITRATE_NOEXCEPT;
const char* titrate_output_name(const titrate_model* model, int64_t index) TITRATE_NOEXCEPT;
// Such as "transformer", "trees" or "cql".
const char* titrate_kind(const titrate_model* model) TITRATE_NOEXCEPT;
// What whoever reads its outputs must be told; empty if there is nothing.
const char* titrate_caveat(const titrate_model* model) TITRATE_NOEXCEPT;

// Raw rows, as in a table: the model imputes and scales them itself.
typedef struct titrate_rows {
  const float* values;  // [count, width], in the order of the model's features, with NaN for a gap.
  int64_t count;
  int64_t width;  // The model's number of features.
  // The rows are this many sequences, end to end. With 0, each row stands alone; a model that learnt from sequences
  // then takes only one row.
  int64_t sequences;
  const int64_t* lengths;  // [sequences], which add up to `count`.
  const int32_t* steps;    // [count], rising within each sequence. If NULL, they count from 0.
} titrate_rows;

// Each of these three writes to an array that has room for `capacity` numbers.

// [count, outputs]: each label's risk, or a policy's Q values. A row's depend on no later row and on no other sequence.
titrate_status titrate_predict(const titrate_model* model, const titrate_rows* rows, float* outputs,
                               int64_t capacity) TITRATE_NOEXCEPT;

// [count]: a policy's actions. They are not always those with the highest Q, since a policy avoids actions that its
// data does not support. For any other model, this is TITRATE_MISUSE.
titrate_status titrate_act(const titrate_model* model, const titrate_rows* rows, int32_t* actions,
                           int64_t capacity) TITRATE_NOEXCEPT;

// For Kernel SHAP; trees use none of these. All zeros are the defaults.
typedef struct titrate_explain_options {
  const titrate_rows* background;  // The rows to compare with. If NULL, a summary kept in the model.
  int64_t samples;                 // The most coalitions to try. If 0, 2048 plus twice the features.
  uint64_t seed;
} titrate_explain_options;

// [count, outputs, 2 + features]: the base, the prediction, and each feature's SHAP value; the base plus those values
// is the prediction. For trees on a binary label, all are in log-odds. `options` may be NULL.
titrate_status titrate_explain(const titrate_model* model, const titrate_rows* rows,
                               const titrate_explain_options* options, float* explanations,
                               int64_t capacity) TITRATE_NOEXCEPT;

#ifdef __cplusplus
}
#endif

#endif
