find_package(nlohmann_json REQUIRED GLOBAL)
find_package(ZLIB REQUIRED GLOBAL)

titrate_library(model
  SOURCES
    background.cpp
    episodes.cpp
    evaluation.cpp
    explainer.cpp
    explanation.cpp
    json.cpp
    kernel_explainer.cpp
    lasso.cpp
    lasso_model.cpp
    networks.cpp
    nutrition/bedside.cpp
    nutrition/gap_filler.cpp
    nutrition/model.cpp
    nutrition/rule.cpp
    nutrition/step_models.cpp
    nutrition/transformer.cpp
    policy.cpp
    policy_model.cpp
    policy_value.cpp
    prediction.cpp
    preprocessor.cpp
    row_sharing.cpp
    record_model.cpp
    split.cpp
    steroids/bedside.cpp
    steroids/dosing.cpp
    steroids/filler.cpp
    steroids/learning.cpp
    steroids/model.cpp
    storage.cpp
    training_range.cpp
    transformer.cpp
    transformer_model.cpp
    trees.cpp
    trees_model.cpp
    xgboost_file.cpp
  PUBLIC
    nlohmann_json::nlohmann_json
    titrate::data
    titrate::rl
    titrate::stats
    titrate::trees
  PRIVATE
    titrate::explain
    ZLIB::ZLIB)
# It changes no result, but lets the compiler vectorise loops that choose between numbers.
set_source_files_properties(preprocessor.cpp PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
