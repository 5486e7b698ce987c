//! IP addresses and the networks that hold them.

use std::net::IpAddr;

use ipnet::IpNet;

use crate::Value;

/// A link-local address may name its interface after a `%`.
fn address(value: &Value) -> Option<IpAddr> {
    let Value::Text(text) = value else { return None };
    match text.split_once('%') {
        Some((address, _)) => address.parse().ok().map(IpAddr::V6),
        None => text.parse().ok(),
    }
}

/// Reads `10.0.0.0/8`. An address alone is the network that holds only it.
pub(crate) fn parse(value: &Value) -> Option<IpNet> {
    let Value::Text(text) = value else { return None };
    text.parse().ok().or_else(|| address(value).map(IpNet::from))
}

/// A server that listens on IPv6 logs its IPv4 clients as `::ffff:10.1.2.3`, which is in the networks of both forms.
pub(super) fn holds(network: &Value, ip: &Value) -> Option<bool> {
    let network = parse(network)?;
    let address = address(ip)?;
    Some(network.contains(&address) || network.contains(&address.to_canonical()))
}

pub(super) fn around(ip: &Value, bits: &Value) -> Option<Value> {
    let Value::Int(bits) = *bits else { return None };
    let network = IpNet::new(address(ip)?.to_canonical(), bits.try_into().ok()?).ok()?;
    Some(Value::parse(&network.trunc().to_string()))
}
