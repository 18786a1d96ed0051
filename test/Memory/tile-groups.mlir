// RUN: ref-opt %s --ref-tile-groups | FileCheck %s

!rows = memref<12x5xf32>
#four_rows = {group = 0, loops = array<i64: 0>, blocks = array<i64: 4>, threads = 1, parallel_work = 0}

// CHECK-LABEL: @a_private_buffer_shrinks_to_one_task
// CHECK-NOT: memref.alloc() : memref<12x5xf32>
// CHECK: scf.for
// CHECK-DAG: %[[X:.*]] = memref.subview %arg0[%[[FIRST:.*]], 0] [4, 5]
// CHECK-DAG: %[[BETWEEN:.*]] = memref.alloc() : memref<4x5xf32>
// CHECK: linalg.exp {{.*}} ins(%[[X]] : {{.*}} outs(%[[BETWEEN]] :
// CHECK: %[[Y:.*]] = memref.subview %arg1[%[[FIRST]], 0] [4, 5]
// CHECK-NEXT: linalg.abs {{.*}} ins(%[[BETWEEN]] : {{.*}} outs(%[[Y]] :
// CHECK-NEXT: }
func.func @a_private_buffer_shrinks_to_one_task(%x: !rows, %y: !rows) {
  %between = memref.alloc() : !rows
  linalg.exp {ref.group = #four_rows} ins(%x : !rows) outs(%between : !rows)
  linalg.abs {ref.group = #four_rows} ins(%between : !rows) outs(%y : !rows)
  return
}
