// RUN: ref-opt %s --ref-find-groups='triple=x86_64-linux-gnu cpu=haswell threads=4' | FileCheck %s

!large = memref<4096x1024xf32>

// CHECK-LABEL: @tasks_take_whole_rows
// CHECK: linalg.exp {ref.group = {blocks = array<i64: [[ROWS:[0-9]+]]>, group = [[GROUP:[0-9]+]] : i64, loops = array<i64: 0>
// CHECK: linalg.reduce {{.*}}{ref.group = {blocks = array<i64: [[ROWS]]>, group = [[GROUP]] : i64, loops = array<i64: 0>
func.func @tasks_take_whole_rows(%x: !large, %sums: memref<4096xf32>) {
  %powers = memref.alloc() : !large
  linalg.exp ins(%x : !large) outs(%powers : !large)
  linalg.reduce { arith.addf } ins(%powers : !large) outs(%sums : memref<4096xf32>) dimensions = [1]
  return
}

// A task would need every row of the op before.
// CHECK-LABEL: @one_sum_of_all_rows_stays_apart
// CHECK-NOT: ref.group
func.func @one_sum_of_all_rows_stays_apart(%x: !large, %sum: memref<f32>) {
  %powers = memref.alloc() : !large
  linalg.exp ins(%x : !large) outs(%powers : !large)
  linalg.reduce { arith.addf } ins(%powers : !large) outs(%sum : memref<f32>) dimensions = [0, 1]
  return
}

// CHECK-LABEL: @a_written_schedule_stays_apart
// CHECK-NOT: ref.group
func.func @a_written_schedule_stays_apart(%x: !large, %sums: memref<4096xf32>) {
  %powers = memref.alloc() : !large
  linalg.exp {ref.schedule = {threads = 2}} ins(%x : !large) outs(%powers : !large)
  linalg.reduce { arith.addf } ins(%powers : !large) outs(%sums : memref<4096xf32>) dimensions = [1]
  return
}
