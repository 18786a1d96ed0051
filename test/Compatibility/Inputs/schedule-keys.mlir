func.func @main(%a: tensor<2x2xf32>, %p: tensor<2xi1>) -> (tensor<2x2xf32>, tensor<2xi1>) {
  %c = ref.batch_matmul %a, %a {ref.schedule = {
      lanes = 4, threads = 1, parallel_work = 0, dot = "fma", rows = 2, columns = 4,
      lanes_along_k = false, lanes_per_column = 1, rows_per_vector = 1, splits = 1, unroll = 2,
      streams = 2, pack = true, widen_packed = false, block_rows = 0, block_columns = 4,
      prefetch = 64, prefetch_next = true, mask_edges = true}}
      : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %ones = arith.constant dense<[false, true]> : tensor<2xi1>
  %q = ref.logical_binary and %p, %ones {ref.schedule = {bypass_cache = true}}
      : (tensor<2xi1>, tensor<2xi1>) -> tensor<2xi1>
  return %c, %q : tensor<2x2xf32>, tensor<2xi1>
}
