add_library(ketla_derivatives OBJECT
  algebra.c discarded.c factorizations.c gaps.c gauge.c job.c spectra.c spectral_pullback.c
  spectral_pushforward.c sylvester.c)
target_link_libraries(ketla_derivatives PRIVATE ketla_settings)
