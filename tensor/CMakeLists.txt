add_library(ketla_tensor OBJECT
  allocation.c contract.c descriptor.c equation.c evaluate.c fit.c moves.c network.c order.c
  output.c pairs.c permute.c products.c split.c split_labels.c staging.c steps.c
  blocks/allocation.c blocks/charges.c blocks/contract.c blocks/dense.c blocks/fuse.c
  blocks/layout.c blocks/matrices.c blocks/operand.c blocks/permute.c blocks/split.c
  blocks/triples.c)
target_link_libraries(ketla_tensor PRIVATE ketla_settings)
