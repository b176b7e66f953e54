//! Which addresses the model may fetch from: the public internet, and what the operator lists.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::str::FromStr;

const NON_PUBLIC_V4: [(Ipv4Addr, u32); 14] = [
    (Ipv4Addr::UNSPECIFIED, 8),
    (Ipv4Addr::new(10, 0, 0, 0), 8),
    (Ipv4Addr::new(100, 64, 0, 0), 10), // Carrier-grade NAT, and Tailscale.
    (Ipv4Addr::new(127, 0, 0, 0), 8),
    (Ipv4Addr::new(169, 254, 0, 0), 16), // Link-local, where clouds serve credentials.
    (Ipv4Addr::new(172, 16, 0, 0), 12),
    (Ipv4Addr::new(192, 0, 0, 0), 24),   // Protocol assignments.
    (Ipv4Addr::new(192, 0, 2, 0), 24),   // Documentation.
    (Ipv4Addr::new(192, 88, 99, 0), 24), // 6to4 relays.
    (Ipv4Addr::new(192, 168, 0, 0), 16),
    (Ipv4Addr::new(198, 18, 0, 0), 15),   // Benchmarks.
    (Ipv4Addr::new(198, 51, 100, 0), 24), // Documentation.
    (Ipv4Addr::new(203, 0, 113, 0), 24),  // Documentation.
    (Ipv4Addr::new(224, 0, 0, 0), 3),     // Multicast, reserved and broadcast.
];
const GLOBAL_UNICAST: (Ipv6Addr, u32) = (Ipv6Addr::new(0x2000, 0, 0, 0, 0, 0, 0, 0), 3);
const NON_PUBLIC_UNICAST: [(Ipv6Addr, u32); 3] = [
    (Ipv6Addr::new(0x2001, 0, 0, 0, 0, 0, 0, 0), 23), // Protocol assignments, Teredo among them.
    (Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 0), 32), // Documentation.
    (Ipv6Addr::new(0x3fff, 0, 0, 0, 0, 0, 0, 0), 20), // Documentation.
];

/// One entry of the operator's list: a host, an address, either with a port, or a CIDR range.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Exception {
    target: Target,
    port: Option<u16>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Target {
    Name(String),
    Range(IpAddr, u32),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a host, host:port, IP address or CIDR range")]
pub struct InvalidException(String);

/// Whether to connect to `address`, which is what the `host` of a URL resolved to.
pub fn permits(host: &str, address: SocketAddr, exceptions: &[Exception]) -> bool {
    is_public(address.ip()) || exceptions.iter().any(|exception| exception.covers(host, address))
}

/// An IPv6 address that carries an IPv4 one counts as that one, which is where its packets end.
pub fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(_) => !NON_PUBLIC_V4.into_iter().any(|range| within(address, range)),
        IpAddr::V6(v6) => match v6.segments() {
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                is_public(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)).into())
            }
            _ => {
                within(address, GLOBAL_UNICAST)
                    && !NON_PUBLIC_UNICAST.into_iter().any(|range| within(address, range))
            }
        },
    }
}

impl Exception {
    fn covers(&self, host: &str, address: SocketAddr) -> bool {
        self.port.is_none_or(|port| port == address.port())
            && match &self.target {
                Target::Name(name) => name.eq_ignore_ascii_case(host.trim_end_matches('.')),
                Target::Range(network, prefix) => within(address.ip(), (*network, *prefix)),
            }
    }

    fn parse(entry: &str) -> Option<Self> {
        if let Some((network, prefix)) = entry.split_once('/') {
            let (network, prefix) = (network.parse().ok()?, prefix.parse().ok()?);
            let target = Target::Range(network, prefix);
            return (prefix <= width(network)).then_some(Self { target, port: None });
        }
        let (host, port) = match entry.rsplit_once(':') {
            Some((host, port)) if !host.contains(':') || host.ends_with(']') => {
                (host, Some(port.parse().ok().filter(|port| *port != 0)?))
            }
            _ => (entry, None),
        };
        let bracketed = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
        let target = match bracketed.unwrap_or(host).parse().map(|ip: IpAddr| ip.to_canonical()) {
            Ok(address) => Target::Range(address, width(address)),
            Err(_) => Target::Name(name(host)?.to_owned()),
        };
        Some(Self { target, port })
    }
}

impl FromStr for Exception {
    type Err = InvalidException;

    fn from_str(entry: &str) -> Result<Self, Self::Err> {
        Self::parse(entry).ok_or_else(|| InvalidException(entry.to_owned()))
    }
}

fn name(host: &str) -> Option<&str> {
    let host = host.strip_suffix('.').unwrap_or(host);
    let is_label = |label: &str| {
        !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    // A name that ends in a number is a mistyped address, which no URL would ever match.
    let numeric = host.rsplit('.').next()?.chars().all(|c| c.is_ascii_digit());
    (host.split('.').all(is_label) && !numeric).then_some(host)
}

fn within(address: IpAddr, (network, prefix): (impl Into<IpAddr>, u32)) -> bool {
    let shared = match (address.to_canonical(), network.into()) {
        (IpAddr::V4(address), IpAddr::V4(net)) => {
            (address.to_bits() ^ net.to_bits()).leading_zeros()
        }
        (IpAddr::V6(address), IpAddr::V6(net)) => {
            (address.to_bits() ^ net.to_bits()).leading_zeros()
        }
        _ => return false,
    };
    shared >= prefix
}

fn width(address: IpAddr) -> u32 {
    if address.is_ipv4() { Ipv4Addr::BITS } else { Ipv6Addr::BITS }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(entry: &str, host: &str, address: &str) -> bool {
        permits(host, address.parse().unwrap(), &[entry.parse().unwrap()])
    }

    #[test]
    fn addresses_that_are_not_on_the_internet_are_not_public() {
        let addresses = "0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.0 100.127.255.255 127.0.0.1 127.9.9.9 \
            169.254.169.254 172.16.0.0 172.31.255.255 192.0.0.8 192.0.2.1 192.88.99.1 192.168.1.1 \
            198.19.255.255 198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255 \
            :: ::1 fc00::1 fd00:ec2::254 fe80::1 fec0::1 ff02::1 100::1 2001:db8::1 3fff::1";
        for address in addresses.split(' ') {
            assert!(!is_public(address.parse().unwrap()), "{address}");
        }
    }

    #[test]
    fn a_private_address_stays_private_inside_an_ipv6_one() {
        let addresses = "::ffff:127.0.0.1 ::127.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 \
            64:ff9b:1::1 2002:7f00:1:: 2002:c0a8:101::1 2001:0:808:808::80ff:fffe";
        for address in addresses.split(' ') {
            assert!(!is_public(address.parse().unwrap()), "{address}");
        }
    }

    #[test]
    fn the_neighbours_of_private_ranges_are_public() {
        let addresses = "9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 \
            172.32.0.0 198.20.0.0 223.255.255.255 2001:200::1 2606:4700::1 ::ffff:11.0.0.1 \
            64:ff9b::11.0.0.1 2002:b00:1::";
        for address in addresses.split(' ') {
            assert!(is_public(address.parse().unwrap()), "{address}");
        }
    }

    #[test]
    fn a_listed_name_covers_that_name_alone() {
        assert!(listed("NAS.lan", "nas.lan.", "10.0.0.5:80"));
        assert!(!listed("nas.lan", "other.nas.lan", "10.0.0.5:80"));
        assert!(!listed("nas.lan", "10.0.0.5", "10.0.0.5:80"));
    }

    #[test]
    fn a_listed_port_covers_that_port_alone() {
        assert!(listed("nas.lan:8080", "nas.lan", "10.0.0.5:8080"));
        assert!(!listed("nas.lan:8080", "nas.lan", "10.0.0.5:80"));
        assert!(listed("[::1]:8080", "localhost", "[::1]:8080"));
        assert!(!listed("127.0.0.1:8080", "127.0.0.1", "127.0.0.1:8081"));
    }

    #[test]
    fn a_listed_range_covers_its_addresses_under_any_name() {
        assert!(listed("10.1.0.0/16", "any", "10.1.255.255:80"));
        assert!(listed("10.1.0.0/16", "any", "[::ffff:10.1.0.1]:80"));
        assert!(!listed("10.1.0.0/16", "any", "10.2.0.0:80"));
        assert!(listed("fd00::/8", "any", "[fd12::1]:80"));
        assert!(listed("::1", "any", "[::1]:80"));
        assert!(!listed("::/0", "any", "127.0.0.1:80"));
    }

    #[test]
    fn an_entry_that_could_never_match_is_refused() {
        let entries = "|*|*.lan|http://nas|nas/24|nas:|nas:0|nas:99999|:80|a b|a..b|10.0.0|\
            10.0.0.256|10.0.0.0/33|::/129|[nas]";
        for entry in entries.split('|') {
            assert!(entry.parse::<Exception>().is_err(), "{entry:?}");
        }
    }
}
