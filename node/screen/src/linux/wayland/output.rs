//! The compositor's outputs.
//!
//! libwayshot can list them too, but panics or finds none on the older protocol versions of some
//! compositors that need the portal.

use wayland_client::globals::{Global, GlobalListContents, registry_queue_init};
use wayland_client::protocol::wl_output::{self, Mode, Transform, WlOutput};
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::{Connection, Dispatch, Proxy, QueueHandle, WEnum, delegate_noop};
use wayland_protocols::xdg::xdg_output::zv1::client::zxdg_output_manager_v1::ZxdgOutputManagerV1;
use wayland_protocols::xdg::xdg_output::zv1::client::zxdg_output_v1::{self, ZxdgOutputV1};

use crate::error::Error;

/// The first version of `wl_output` that gives a name.
pub const NAMED_OUTPUT_VERSION: u32 = 4;

/// What the compositor has and offers, at one moment.
pub struct Survey {
    pub outputs: Vec<Output>,
    globals: Vec<Global>,
}

pub struct Output {
    pub name: String,
    pub area: Area,
    pub transform: Transform,
    mode: (u32, u32),
    scale: u32,
}

/// A rectangle in the compositor's layout, whose units are pixels only at scale 1.
#[derive(Debug, Clone, Copy, Default)]
pub struct Area {
    pub x: i32,
    pub y: i32,
    pub width: u32,
    pub height: u32,
}

impl Area {
    /// The smallest rectangle that holds both.
    pub fn union(self, other: Self) -> Self {
        let (x, y) = (self.x.min(other.x), self.y.min(other.y));
        let width = (self.x.abs_diff(x) + self.width).max(other.x.abs_diff(x) + other.width);
        let height = (self.y.abs_diff(y) + self.height).max(other.y.abs_diff(y) + other.height);
        Self { x, y, width, height }
    }
}

impl Survey {
    pub fn take(connection: &Connection) -> Result<Self, Error> {
        let (globals, mut queue) = registry_queue_init(connection).map_err(Error::failed)?;
        let handle = queue.handle();
        let mut survey = Self { outputs: Vec::new(), globals: globals.contents().clone_list() };

        let is_output = |global: &&Global| global.interface == WlOutput::interface().name;
        let mut proxies: Vec<WlOutput> = Vec::new();
        for (index, global) in survey.globals.iter().filter(is_output).enumerate() {
            let version = global.version.min(NAMED_OUTPUT_VERSION);
            proxies.push(globals.registry().bind(global.name, version, &handle, index));
            survey.outputs.push(Output::unknown(index));
        }
        queue.roundtrip(&mut survey).map_err(Error::failed)?;
        survey.outputs.iter_mut().for_each(Output::estimate_area);

        // Only xdg-output knows the layout under a fractional scale, so it has the last word.
        if let Ok(manager) = globals.bind::<ZxdgOutputManagerV1, _, _>(&handle, 1..=3, ()) {
            for (index, proxy) in proxies.iter().enumerate() {
                manager.get_xdg_output(proxy, &handle, index);
            }
            queue.roundtrip(&mut survey).map_err(Error::failed)?;
        }
        survey.outputs.retain(|output| output.area.width > 0 && output.area.height > 0);
        Ok(survey)
    }

    pub fn offers(&self, interface: &str, version: u32) -> bool {
        self.globals.iter().any(|global| global.interface == interface && global.version >= version)
    }
}

impl Output {
    /// Width and height in real pixels, as the person in front of it sees them.
    pub fn pixels(&self) -> (u32, u32) {
        let (width, height) = self.mode;
        match self.transform {
            Transform::_90 | Transform::_270 | Transform::Flipped90 | Transform::Flipped270 => {
                (height, width)
            }
            _ => (width, height),
        }
    }

    fn unknown(index: usize) -> Self {
        let name = format!("output-{}", index + 1);
        Self { name, area: Area::default(), transform: Transform::Normal, mode: (0, 0), scale: 1 }
    }

    fn estimate_area(&mut self) {
        let (width, height) = self.pixels();
        (self.area.width, self.area.height) = (width / self.scale, height / self.scale);
    }
}

impl Dispatch<WlOutput, usize> for Survey {
    fn event(
        survey: &mut Self,
        _: &WlOutput,
        event: wl_output::Event,
        index: &usize,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        let output = &mut survey.outputs[*index];
        match event {
            wl_output::Event::Name { name } => output.name = name,
            wl_output::Event::Scale { factor } => output.scale = factor.unsigned_abs().max(1),
            wl_output::Event::Geometry { x, y, transform: WEnum::Value(transform), .. } => {
                (output.area.x, output.area.y, output.transform) = (x, y, transform);
            }
            wl_output::Event::Mode { flags: WEnum::Value(flags), width, height, .. }
                if flags.contains(Mode::Current) =>
            {
                output.mode = (width.unsigned_abs(), height.unsigned_abs());
            }
            _ => {}
        }
    }
}

impl Dispatch<ZxdgOutputV1, usize> for Survey {
    fn event(
        survey: &mut Self,
        _: &ZxdgOutputV1,
        event: zxdg_output_v1::Event,
        index: &usize,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        let Output { name: known_name, area, .. } = &mut survey.outputs[*index];
        match event {
            zxdg_output_v1::Event::Name { name } => *known_name = name,
            zxdg_output_v1::Event::LogicalPosition { x, y } => (area.x, area.y) = (x, y),
            zxdg_output_v1::Event::LogicalSize { width, height } => {
                (area.width, area.height) = (width.unsigned_abs(), height.unsigned_abs());
            }
            _ => {}
        }
    }
}

impl Dispatch<WlRegistry, GlobalListContents> for Survey {
    fn event(
        _: &mut Self,
        _: &WlRegistry,
        _: wl_registry::Event,
        _: &GlobalListContents,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
    }
}

delegate_noop!(Survey: ZxdgOutputManagerV1);
