weir_add_library(weir_azure
  SOURCES broker.cc configuration.cc explain.cc hazards.cc keys.cc scenario.cc sweep_model.cc
    template.cc template_functions.cc trial.cc
  PUBLIC weir_broker_common weir::broker)
