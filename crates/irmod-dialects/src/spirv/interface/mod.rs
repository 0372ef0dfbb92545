//! The interface of a SPIR-V module.

mod constants;
mod declarations;
pub(super) mod numbers;
mod reach;
mod resources;
mod samplers;
mod types;
mod varyings;
pub(super) mod workgroup_memory;

use constants::Constants;
use declarations::{Declarations, content_of, is_variable, word};
use foldhash::{HashMap, HashSet};
use irmod_core::Result;
use irmod_core::comparison::{Node, follow};
use irmod_core::module::{InstId, Module, Operand};
use numbers::{class, mode, model, word_for};
use reach::Reach;
use samplers::Samplers;
use types::Types;

use crate::interface::{EntryPoint, Interface, Length, Payload, Place, Reflection, Setting};

// The operands of `OpEntryPoint`.
const MODEL: usize = 0;
const FUNCTION: usize = 1;
const NAME: usize = 2;

pub(super) struct SpirvReflection;

impl Reflection for SpirvReflection {
    fn interface(&self, module: &Module) -> Result<Interface> {
        let mut interface = Interface::of_symbols(module)?;
        let view = module.unresolved();
        let declarations = Declarations::of(&view)?;
        if declarations.entry_points.is_empty() {
            return Ok(interface);
        }
        let mut reach = Reach::new(&view, &declarations);
        let mut usages = Vec::new();
        for &entry in &declarations.entry_points {
            usages.push(Usage::of(entry, &declarations, &mut reach)?);
        }
        let claimed: HashSet<_> =
            usages.iter().flat_map(|it| &it.globals).map(|it| it.id()).collect();
        let mut unclaimed = declarations.globals.clone();
        unclaimed.retain(|global| !claimed.contains(&global.id()) && !is_varying(*global));

        let types = Types::new(&declarations, Constants::of(&declarations));
        let mut reader = Reader { types, samplers: Samplers::of(&view)? };
        for (&entry, mut usage) in declarations.entry_points.iter().zip(usages) {
            // What is declared for no entry point is shown with each, as unused.
            usage.globals.extend(&unclaimed);
            interface.entry_points.push(reader.entry_point(entry, &usage)?);
        }
        interface.structs = reader.types.into_structs()?;
        Ok(interface)
    }
}

/// The variables and specialization constants of one entry point.
struct Usage<'a> {
    /// Those that it lists or uses.
    globals: Vec<Node<'a>>,
    used: HashSet<InstId>,
}

impl<'a> Usage<'a> {
    fn of(
        entry: Node<'a>,
        declarations: &Declarations<'a>,
        reach: &mut Reach<'_, 'a>,
    ) -> Result<Self> {
        let modes = modes_of(entry, declarations);
        declarations.count_copy(modes.len() + declarations.globals.len())?;
        let mut starts = Vec::from_iter(entry.operand(FUNCTION).and_then(Operand::target));
        starts.extend(modes.iter().map(|mode| mode.id()));
        if has_workgroups(entry) {
            starts.extend(declarations.workgroup_size.map(|size| size.id()));
        }
        let used = reach.globals_from(starts)?;
        let listed: HashSet<_> = entry.operands().skip(NAME).filter_map(Operand::target).collect();
        let mut globals = declarations.globals.clone();
        globals.retain(|global| used.contains(&global.id()) || listed.contains(&global.id()));
        globals.shrink_to_fit();
        declarations.count_copy(size_of_val(&globals[..]))?;
        Ok(Self { globals, used })
    }
}

struct Reader<'d, 'a> {
    types: Types<'d, 'a>,
    samplers: Samplers,
}

impl<'a> Reader<'_, 'a> {
    fn entry_point(&mut self, entry: Node<'a>, usage: &Usage<'a>) -> Result<EntryPoint> {
        let declarations = self.types.declarations;
        let model = word(entry, MODEL).unwrap_or(u32::MAX);
        let name = entry.operand(NAME).and_then(Operand::bytes).unwrap_or_default();
        let modes = modes_of(entry, declarations);
        let mut found = EntryPoint {
            name: String::from_utf8_lossy(name).into_owned(),
            stage: model::name(model),
            workgroup_size: self.workgroup_size(modes).filter(|_| has_workgroups(entry)),
            settings: modes.iter().filter_map(|&mode| setting(mode, model)).collect(),
            ..EntryPoint::default()
        };
        // A compiler may declare one ID twice, for the workgroup size and for the code.
        let mut by_id = HashMap::default();
        for &global in &usage.globals {
            declarations.count_copy(size_of::<EntryPoint>())?;
            let used = usage.used.contains(&global.id());
            if is_variable(global) {
                self.add_variable(global, model, used, &mut found)?;
            } else if let Some(mut constant) =
                constants::specialization_constant(global, declarations)?
            {
                constant.used = used;
                let known = by_id.entry(constant.id).or_insert_with(|| constant.clone());
                known.used |= used;
                known.name = known.name.take().or(constant.name);
            }
        }
        found.specialization_constants = by_id.into_values().collect();
        found.sort();
        Ok(found)
    }

    fn add_variable(
        &mut self,
        variable: Node<'a>,
        model: u32,
        used: bool,
        entry: &mut EntryPoint,
    ) -> Result<()> {
        let class = word(variable, 0).unwrap_or(u32::MAX);
        if is_varying(variable) {
            let list = if class == class::INPUT { &mut entry.inputs } else { &mut entry.outputs };
            for mut varying in varyings::read(variable, model, &mut self.types)? {
                varying.used = used;
                list.push(varying);
            }
        } else if let Some(role) = word_for(&class::PAYLOADS, class) {
            if used {
                entry.payloads.push(Payload { role, ty: self.types.read(content_of(variable))? });
            }
        } else if let Some(mut resource) =
            resources::read(variable, &mut self.types, &self.samplers)?
        {
            resource.used = used;
            match resource.place {
                Place::PushConstants => entry.push_constants.push(resource),
                _ => entry.resources.push(resource),
            }
        }
        Ok(())
    }

    /// The built-in constant overrides an execution mode.
    fn workgroup_size(&self, modes: &[Node<'a>]) -> Option<[Length; 3]> {
        let constants = &self.types.constants;
        if let Some(vector) = self.types.declarations.workgroup_size {
            return Some([0, 1, 2].map(|side| constants.length(follow(vector, side))));
        }
        const SIDES: [usize; 3] = [2, 3, 4];
        modes.iter().find_map(|&inst| match word(inst, 1)? {
            mode::LOCAL_SIZE => {
                Some(SIDES.map(|side| Length::Fixed(word(inst, side).unwrap_or(1).into())))
            }
            mode::LOCAL_SIZE_ID => Some(SIDES.map(|side| constants.length(follow(inst, side)))),
            _ => None,
        })
    }
}

fn modes_of<'d, 'a>(entry: Node<'a>, declarations: &'d Declarations<'a>) -> &'d [Node<'a>] {
    let function = entry.operand(FUNCTION).and_then(Operand::target);
    function.and_then(|function| declarations.modes.get(&function)).map_or(&[], Vec::as_slice)
}

fn has_workgroups(entry: Node<'_>) -> bool {
    word(entry, MODEL).is_some_and(|model| model::WITH_WORKGROUPS.contains(&model))
}

fn is_varying(global: Node<'_>) -> bool {
    is_variable(global) && matches!(word(global, 0), Some(class::INPUT | class::OUTPUT))
}

fn setting(inst: Node<'_>, model: u32) -> Option<Setting> {
    let number = word(inst, 1)?;
    let primitive = || word_for(&mode::PRIMITIVES, number).map(str::to_owned);
    let (name, value) = match (model, number) {
        (model::TESSELLATION_CONTROL, mode::OUTPUT_VERTICES) => {
            ("output control points", word(inst, 2)?.to_string())
        }
        (model::GEOMETRY, _) => ("input primitive", primitive()?),
        (model::TESSELLATION_CONTROL | model::TESSELLATION_EVALUATION, _) => {
            ("domain", primitive()?)
        }
        _ => return None,
    };
    Some(Setting { name, value })
}
