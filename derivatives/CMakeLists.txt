add_library(ketla_derivatives OBJECT
  algebra.c block_functions.c block_operands.c block_splits.c
  cholesky.c discarded.c expm.c factorizations.c gaps.c gauge.c job.c polar.c qr.c solve.c
  spectra.c spectral_pullback.c spectral_pushforward.c sylvester.c)
target_link_libraries(ketla_derivatives PRIVATE ketla_settings)
