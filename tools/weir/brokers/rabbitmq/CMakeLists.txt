weir_add_library(weir_rabbitmq
  SOURCES analysis.cc broker.cc budget.cc change.cc definitions.cc explain.cc import_hazards.cc
    intended_pattern.cc listing.cc loop_hazards.cc policy_hazards.cc queue_hazards.cc routes.cc
    routing_hazards.cc scenario.cc scenario_queue.cc sweep_model.cc trial.cc wording.cc
  PUBLIC weir_broker_common weir::broker)
