#pragma once

#include <filesystem>

#include "data/csv_reader.h"
#include "data/record.h"

namespace titrate::data {

inline constexpr const char* kNoUsableTime = "no usable time";

// Takes the stays that after.sql writes in `scratch` and its events, and drops and counts what a record may not hold.
// The events go, sorted, to events.csv in `folder`, and the rest into `record`. A stay without a height or weight gets
// the earliest of its first day.
void take_adapter_output(const std::filesystem::path& scratch, CsvReader& events, const std::filesystem::path& folder,
                         Record& record);

}  // namespace titrate::data
