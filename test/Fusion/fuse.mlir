// RUN: ref-opt %s --ref-normalize --ref-recognize-products --ref-fuse \
// RUN:   | FileCheck %s --implicit-check-not=linalg.generic

!t = tensor<2x2xf32>

// CHECK-LABEL: @epilogue_joins_the_product
// CHECK: %[[FUSED:.*]] = ref_graph.product
// CHECK: %[[SUM:.*]] = ref_graph.sum
// CHECK-NEXT: %[[EXP:.*]] = math.exp %[[SUM]]
// CHECK-NEXT: %[[ABS:.*]] = math.absf %[[EXP]]
// CHECK-NEXT: linalg.yield %[[ABS]] :
// CHECK: return %[[FUSED]]
func.func @epilogue_joins_the_product(%x: !t) -> !t {
  %zeros = arith.constant dense<0.0> : !t
  %sums = linalg.matmul ins(%x, %x : !t, !t) outs(%zeros : !t) -> !t
  %exp = linalg.exp ins(%sums : !t) outs(%x : !t) -> !t
  %abs = linalg.abs ins(%exp : !t) outs(%x : !t) -> !t
  return %abs : !t
}

// CHECK-LABEL: @sums_with_two_readers_are_stored
// CHECK: ref_graph.product
// CHECK: linalg.generic
func.func @sums_with_two_readers_are_stored(%x: !t) -> (!t, !t) {
  %zeros = arith.constant dense<0.0> : !t
  %sums = linalg.matmul ins(%x, %x : !t, !t) outs(%zeros : !t) -> !t
  %exp = linalg.exp ins(%sums : !t) outs(%x : !t) -> !t
  return %sums, %exp : !t, !t
}

// CHECK-LABEL: @transpose_joins_each_reader
// CHECK-COUNT-2: linalg.generic {{.*}} ins(%arg0 :
func.func @transpose_joins_each_reader(%x: !t) -> (!t, !t) {
  %t = linalg.transpose ins(%x : !t) outs(%x : !t) permutation = [1, 0]
  %exp = linalg.exp ins(%t : !t) outs(%x : !t) -> !t
  %abs = linalg.abs ins(%t : !t) outs(%x : !t) -> !t
  return %exp, %abs : !t, !t
}

// CHECK-LABEL: @work_stays_out_of_a_broadcast
// CHECK-COUNT-2: linalg.generic
func.func @work_stays_out_of_a_broadcast(%row: tensor<2xf32>, %x: !t) -> !t {
  %exp = linalg.exp ins(%row : tensor<2xf32>) outs(%row : tensor<2xf32>) -> tensor<2xf32>
  %rows = linalg.broadcast ins(%exp : tensor<2xf32>) outs(%x : !t) dimensions = [0]
  return %rows : !t
}

#same = affine_map<(i, j) -> (i, j)>

// CHECK-LABEL: @own_schedule_stays_apart
// CHECK-COUNT-2: linalg.generic
func.func @own_schedule_stays_apart(%x: !t) -> !t {
  %exp = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"], ref.schedule = {lanes = 2}}
      ins(%x : !t) outs(%x : !t) {
  ^bb0(%in: f32, %out: f32):
    %e = math.exp %in : f32
    linalg.yield %e : f32
  } -> !t
  %abs = linalg.abs ins(%exp : !t) outs(%x : !t) -> !t
  return %abs : !t
}

// Once the exp has joined the mul, %x2 has one reader.
// CHECK-LABEL: @value_read_twice_by_one_chain
// CHECK: linalg.generic
func.func @value_read_twice_by_one_chain(%x: !t) -> !t {
  %x2 = linalg.abs ins(%x : !t) outs(%x : !t) -> !t
  %exp = linalg.exp ins(%x2 : !t) outs(%x : !t) -> !t
  %y = linalg.mul ins(%x2, %exp : !t, !t) outs(%x : !t) -> !t
  return %y : !t
}

// CHECK-LABEL: @only_the_last_product_settles_its_nan
// CHECK: ref_graph.sum {{.*}} {any_nan}
// CHECK-NOT: any_nan
// CHECK: return
func.func @only_the_last_product_settles_its_nan(%a: !t, %room: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %start = linalg.fill ins(%zero : f32) outs(%room : !t) -> !t
  %square = linalg.matmul ins(%a, %a : !t, !t) outs(%start : !t) -> !t
  %cube = linalg.matmul ins(%square, %a : !t, !t) outs(%start : !t) -> !t
  return %cube : !t
}
// CHECK-LABEL: @the_first_of_two_products_waits_as_bytes
// CHECK: ref_graph.product
// CHECK: } -> tensor<2x2xi8>
// CHECK: ref_graph.product
func.func @the_first_of_two_products_waits_as_bytes(%x: !t, %y: !t) -> !t {
  %zeros = arith.constant dense<0.0> : !t
  %first = linalg.matmul ins(%x, %x : !t, !t) outs(%zeros : !t) -> !t
  %bytes = arith.fptosi %first : !t to tensor<2x2xi8>
  %second = linalg.matmul ins(%y, %y : !t, !t) outs(%zeros : !t) -> !t
  %real = arith.sitofp %bytes : tensor<2x2xi8> to !t
  %both = arith.addf %second, %real : !t
  return %both : !t
}
