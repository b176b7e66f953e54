//! The banner, as a layer-shell surface on each output, in the layer above full-screen windows.

use std::convert::Infallible;
use std::os::fd::AsFd;

use wayland_client::globals::{GlobalListContents, registry_queue_init};
use wayland_client::protocol::wl_buffer::WlBuffer;
use wayland_client::protocol::wl_compositor::WlCompositor;
use wayland_client::protocol::wl_output::WlOutput;
use wayland_client::protocol::wl_region::WlRegion;
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::protocol::wl_shm::{Format, WlShm};
use wayland_client::protocol::wl_shm_pool::WlShmPool;
use wayland_client::protocol::wl_surface::WlSurface;
use wayland_client::{Connection, Dispatch, Proxy, QueueHandle, delegate_noop};
use wayland_protocols_wlr::layer_shell::v1::client::zwlr_layer_shell_v1::{
    Layer, ZwlrLayerShellV1,
};
use wayland_protocols_wlr::layer_shell::v1::client::zwlr_layer_surface_v1::{
    self, Anchor, ZwlrLayerSurfaceV1,
};

use super::shared_file;
use crate::error::Cause;
use crate::linux::Ready;
use crate::linux::banner::{Banner, INK, PAPER};

/// Doubled pixels are sharp at scale 2, and halve exactly at scale 1.
const SCALE: u16 = 2;
/// As an exclusive zone, this keeps panels from moving the banner.
const IGNORE_PANELS: i32 = -1;

struct Banners {
    compositor: WlCompositor,
    shell: ZwlrLayerShellV1,
    picture: WlBuffer,
    size: (u32, u32),
    open: Vec<Placed>,
}

struct Placed {
    /// The output's name in the registry.
    output: u32,
    surface: WlSurface,
    is_drawn: bool,
    is_closed: bool,
}

pub fn show(connection: &Connection, banner: &Banner, ready: Ready) -> Result<Infallible, Cause> {
    let (globals, mut queue) = registry_queue_init(connection)?;
    let handle = queue.handle();
    let mut banners = Banners {
        compositor: globals.bind(&handle, 3..=4, ())?,
        shell: globals.bind(&handle, 1..=1, ())?,
        picture: paint(&globals.bind(&handle, 1..=1, ())?, banner, &handle)?,
        size: (banner.width.into(), banner.height.into()),
        open: Vec::new(),
    };
    for global in globals.contents().clone_list() {
        if global.interface == WlOutput::interface().name {
            banners.place(globals.registry(), global.name, &handle);
        }
    }
    let mut is_announced = false;
    loop {
        if banners.open.iter().any(|placed| placed.is_closed) {
            // A surface is also closed just before its output is withdrawn, which is no loss.
            queue.roundtrip(&mut banners)?;
            if banners.open.iter().any(|placed| placed.is_closed) {
                return Err("the compositor has removed the banner".into());
            }
        }
        if banners.open.is_empty() {
            return Err("no monitor is switched on".into());
        }
        if !is_announced && banners.open.iter().all(|placed| placed.is_drawn) {
            queue.roundtrip(&mut banners)?;
            ready()?;
            is_announced = true;
        } else {
            queue.blocking_dispatch(&mut banners)?;
        }
    }
}

fn paint(shm: &WlShm, banner: &Banner, handle: &QueueHandle<Banners>) -> Result<WlBuffer, Cause> {
    let (width, height) = (banner.width * SCALE, banner.height * SCALE);
    let pixel = |[red, green, blue]: [u8; 3]| [blue, green, red, u8::MAX];
    let mut pixels = vec![pixel(PAPER); usize::from(width) * usize::from(height)];
    for &(x, y) in &banner.ink {
        for row in y * SCALE..(y + 1) * SCALE {
            let start = usize::from(row) * usize::from(width) + usize::from(x * SCALE);
            pixels[start..][..SCALE.into()].fill(pixel(INK));
        }
    }
    let (bytes, width, height) = (pixels.as_flattened(), i32::from(width), i32::from(height));
    let pool = shm.create_pool(shared_file(bytes)?.as_fd(), bytes.len().try_into()?, handle, ());
    Ok(pool.create_buffer(0, width, height, width * 4, Format::Xrgb8888, handle, ()))
}

impl Banners {
    fn place(&mut self, registry: &WlRegistry, output: u32, handle: &QueueHandle<Self>) {
        let proxy: WlOutput = registry.bind(output, 1, handle, ());
        let surface = self.compositor.create_surface(handle, ());
        // With an empty region for input, clicks go to whatever is below.
        surface.set_input_region(Some(&self.compositor.create_region(handle, ())));
        surface.set_buffer_scale(SCALE.into());
        let name = "hexis-indicator".to_owned();
        let layer = self.shell.get_layer_surface(
            &surface,
            Some(&proxy),
            Layer::Overlay,
            name,
            handle,
            output,
        );
        layer.set_size(self.size.0, self.size.1);
        layer.set_anchor(Anchor::Top);
        layer.set_exclusive_zone(IGNORE_PANELS);
        surface.commit();
        self.open.push(Placed { output, surface, is_drawn: false, is_closed: false });
    }
}

impl Dispatch<ZwlrLayerSurfaceV1, u32> for Banners {
    fn event(
        banners: &mut Self,
        layer: &ZwlrLayerSurfaceV1,
        event: zwlr_layer_surface_v1::Event,
        output: &u32,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        let Some(placed) = banners.open.iter_mut().find(|placed| placed.output == *output) else {
            return;
        };
        match event {
            zwlr_layer_surface_v1::Event::Configure { serial, .. } => {
                layer.ack_configure(serial);
                placed.surface.attach(Some(&banners.picture), 0, 0);
                placed.surface.damage(0, 0, banners.size.0 as i32, banners.size.1 as i32);
                placed.surface.commit();
                placed.is_drawn = true;
            }
            zwlr_layer_surface_v1::Event::Closed => placed.is_closed = true,
            _ => {}
        }
    }
}

impl Dispatch<WlRegistry, GlobalListContents> for Banners {
    fn event(
        banners: &mut Self,
        registry: &WlRegistry,
        event: wl_registry::Event,
        _: &GlobalListContents,
        _: &Connection,
        handle: &QueueHandle<Self>,
    ) {
        match event {
            wl_registry::Event::Global { name, interface, .. }
                if interface == WlOutput::interface().name =>
            {
                banners.place(registry, name, handle);
            }
            wl_registry::Event::GlobalRemove { name } => {
                banners.open.retain(|placed| placed.output != name);
            }
            _ => {}
        }
    }
}

delegate_noop!(Banners: WlCompositor);
delegate_noop!(Banners: WlRegion);
delegate_noop!(Banners: WlShmPool);
delegate_noop!(Banners: ZwlrLayerShellV1);
delegate_noop!(Banners: ignore WlBuffer);
delegate_noop!(Banners: ignore WlOutput);
delegate_noop!(Banners: ignore WlShm);
delegate_noop!(Banners: ignore WlSurface);
