// Frozen: see docs/compatibility.md.

func.func @main(%a: tensor<?x2xf32>, %b: tensor<2x2xf32>) -> tensor<?x2xf32> {
  %c = ref.batch_matmul %a, %b {ref.schedule = {
      steps_per_load = 2, block_depth = 1, spare_groups = 0, prefetch_block = false,
      few_rows = [{most_rows = 1, rows = 1}]}}
      : (tensor<?x2xf32>, tensor<2x2xf32>) -> tensor<?x2xf32>
  return %c : tensor<?x2xf32>
}
