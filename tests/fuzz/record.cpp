// A record's four files and a declared variable, with a form feed between them. What is read must give its scores, and
// write and read back the same.

#include <array>
#include <ranges>

#include "data/clinical/derived.h"
#include "data/record_files.h"
#include "tests/fuzz/target.h"

namespace titrate::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::array kFiles = {"stays.csv", "events.csv", "manifest.csv", "rejected.csv"};

std::string written(const data::Record& record, const fs::path& folder) {
  fs::create_directory(folder);
  data::write_record(folder, record);
  return read_file(folder / "stays.csv", 1 << 30) + read_file(folder / "events.csv", 1 << 30);
}

}  // namespace

std::vector<std::string> seeds() {
  const std::string stays =
      "stay_id,patient_id,stay_number,age,sex,height_cm,weight_kg,icu_hours,died,death_hours,site\n"
      "a,p,1,61,F,170,80,30,1,99,x\nb,q,2,,m,,,,,,\n\f";
  return {stays + "stay_id,hours,variable,value\na,1,map,60\nb,-2,glucose,100\n",
          stays +
              "stay_id,hours,variable,value,end_hours,known_hours\na,0,norepinephrine,0.2,9,\na,1,culture,1,,\n"
              "a,2,antibiotic,1,,\na,3,platelets,40,,5\na,1,invasive_ventilation,1,20,\na,2,pao2,70,,\n"
              "b,2,hydrocortisone,,3,\nb,1,ferritin,5,,\n\f"
              "key,value\nformat_version,1\nsource,eicu\nvariable,glucose\n\f"
              "origin,reason,rows\nlab,malformed row,3\n\f"
              "ferritin:measurement:ng/mL:1:900"};
}

void try_input(std::string_view input, const fs::path& folder) {
  auto parts = std::ranges::to<std::vector<std::string>>(std::views::split(input, '\f'));
  parts.resize(kFiles.size() + 1);
  for (size_t file = 0; file < kFiles.size(); ++file) {
    fs::remove(folder / kFiles[file]);
    if (!parts[file].empty()) write_file(folder / kFiles[file], parts[file]);
  }
  const data::RecordRequest request{
      .variables = parts.back().empty() ? data::built_in_variables() : data::Variables(std::span(parts).last(1)),
      .refuse_unit_mistakes = false};
  const data::Record record = data::read_record(folder, request);

  for (const data::Stay& stay : record.stays) {
    data::StayColumns columns(stay, record.variables);
    for (const char* name : {"sepsis3", "norepi_equiv", "hydrocortisone_equiv"}) {
      require(columns.values(data::built_in(name), {.length = 12, .count = 2}).size() == 2);
    }
  }
  const std::string once = written(record, folder / "once");
  const data::Record again = without_refusal([&] { return data::read_record(folder / "once", request); });
  require(written(again, folder / "twice") == once);
}

}  // namespace titrate::fuzz
