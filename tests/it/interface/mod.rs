//! The interface of a module, and the gate that rests on it.

mod compilers;
mod edits;
mod llvm_dis;
mod rules;
mod spirv_cross;
mod subobjects;
mod tools;
