add_library(ketla_tensor OBJECT
  blocks/allocation.c blocks/charges.c blocks/contract.c blocks/dense.c blocks/fuse.c
  blocks/bond.c blocks/copies.c blocks/diagonal.c blocks/direct_sum.c blocks/elements.c blocks/factors.c
  blocks/isometries.c blocks/places.c blocks/results.c blocks/take.c blocks/unfolding.c
  blocks/layout.c blocks/matrices.c blocks/operand.c blocks/split.c blocks/start.c
  blocks/dot.c blocks/network.c blocks/plan.c blocks/widened.c
  contract/contract.c contract/evaluate.c contract/fit.c contract/pairs.c contract/products.c
  contract/binding.c contract/call.c contract/plan.c contract/recipes.c contract/routes.c
  contract/slices.c
  network/equation.c network/greedy.c network/network.c network/order.c network/refine.c
  network/steps.c network/subsets.c network/sweep.c network/tree.c
  operands/allocation.c operands/descriptor.c operands/output.c operands/staging.c
  permute/moves.c permute/permute.c
  plan/cache.c plan/compile.c plan/gathers.c plan/leaves.c plan/matrices.c plan/pairing.c
  plan/plan.c plan/recipe.c plan/slices.c plan/sparse.c plan/tuples.c
  plan/arrangement.c plan/census.c plan/order.c plan/regions.c
  program/builder.c program/clashes.c program/program.c program/records.c program/sums.c
  split/labels.c split/split.c)
target_link_libraries(ketla_tensor PRIVATE ketla_settings)
