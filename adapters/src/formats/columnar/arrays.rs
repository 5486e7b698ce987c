//! Reads the cells of an Arrow array. Its type is looked at once, and not for each row.

use std::borrow::Cow;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::temporal_conversions::{as_date, as_datetime, as_time};
use arrow_array::types::*;
use arrow_array::{Array, downcast_dictionary_array, downcast_run_array};
use arrow_buffer::ArrowNativeType;
use arrow_schema::{DataType, TimeUnit};
use hypermon_specs::Value;

use super::cell::Cell;

/// Gives the cell in a row.
pub(super) type Cells<'a> = Box<dyn Fn(usize) -> Cell<'a> + 'a>;

/// Fails with a type that has no reading.
pub(super) fn cells(array: &dyn Array) -> Result<Cells<'_>, DataType> {
    let filled = filled_cells(array)?;
    Ok(match array.nulls().filter(|nulls| nulls.null_count() > 0) {
        Some(nulls) => Box::new(move |row| if nulls.is_null(row) { Cell::NULL } else { filled(row) }),
        None => filled,
    })
}

fn filled_cells(array: &dyn Array) -> Result<Cells<'_>, DataType> {
    use TimeUnit::{Microsecond, Millisecond, Nanosecond, Second};
    Ok(match array.data_type() {
        DataType::Null => Box::new(|_| Cell::NULL),
        DataType::Boolean => each(array.as_boolean(), |truths, row| Cell::Plain(truths.value(row).into())),
        DataType::Int8 => integers::<Int8Type>(array),
        DataType::Int16 => integers::<Int16Type>(array),
        DataType::Int32 => integers::<Int32Type>(array),
        DataType::Int64 => integers::<Int64Type>(array),
        DataType::UInt8 => integers::<UInt8Type>(array),
        DataType::UInt16 => integers::<UInt16Type>(array),
        DataType::UInt32 => integers::<UInt32Type>(array),
        DataType::UInt64 => primitives::<UInt64Type>(array, |number| Cell::Plain(number.into())),
        DataType::Float16 => primitives::<Float16Type>(array, |number| Cell::Plain(number.to_f64().into())),
        DataType::Float32 => primitives::<Float32Type>(array, |number| Cell::Plain(widened(number))),
        DataType::Float64 => primitives::<Float64Type>(array, |number| Cell::Plain(number.into())),
        DataType::Decimal32(..) => decimals::<Decimal32Type>(array),
        DataType::Decimal64(..) => decimals::<Decimal64Type>(array),
        DataType::Decimal128(..) => decimals::<Decimal128Type>(array),
        DataType::Decimal256(..) => decimals::<Decimal256Type>(array),

        DataType::Utf8 => each(array.as_string::<i32>(), |texts, row| Cell::Text(texts.value(row).into())),
        DataType::LargeUtf8 => each(array.as_string::<i64>(), |texts, row| Cell::Text(texts.value(row).into())),
        DataType::Utf8View => each(array.as_string_view(), |texts, row| Cell::Text(texts.value(row).into())),
        DataType::Binary => each(array.as_binary::<i32>(), |blobs, row| blob(blobs.value(row))),
        DataType::LargeBinary => each(array.as_binary::<i64>(), |blobs, row| blob(blobs.value(row))),
        DataType::BinaryView => each(array.as_binary_view(), |blobs, row| blob(blobs.value(row))),
        DataType::FixedSizeBinary(16) => each(array.as_fixed_size_binary(), |ids, row| uuid(ids.value(row))),
        DataType::FixedSizeBinary(_) => each(array.as_fixed_size_binary(), |blobs, row| blob(blobs.value(row))),

        DataType::Timestamp(Second, zone) => timestamps::<TimestampSecondType>(array, zone.is_some()),
        DataType::Timestamp(Millisecond, zone) => timestamps::<TimestampMillisecondType>(array, zone.is_some()),
        DataType::Timestamp(Microsecond, zone) => timestamps::<TimestampMicrosecondType>(array, zone.is_some()),
        DataType::Timestamp(Nanosecond, zone) => timestamps::<TimestampNanosecondType>(array, zone.is_some()),
        DataType::Date32 => primitives::<Date32Type>(array, |days| shown(as_date::<Date32Type>(days.into()))),
        DataType::Date64 => primitives::<Date64Type>(array, |count| shown(as_date::<Date64Type>(count))),
        DataType::Time32(Second) => times_of_day::<Time32SecondType>(array),
        DataType::Time32(Millisecond) => times_of_day::<Time32MillisecondType>(array),
        DataType::Time64(Microsecond) => times_of_day::<Time64MicrosecondType>(array),
        DataType::Time64(Nanosecond) => times_of_day::<Time64NanosecondType>(array),
        DataType::Duration(Second) => durations::<DurationSecondType>(array, 1.0),
        DataType::Duration(Millisecond) => durations::<DurationMillisecondType>(array, 1e3),
        DataType::Duration(Microsecond) => durations::<DurationMicrosecondType>(array, 1e6),
        DataType::Duration(Nanosecond) => durations::<DurationNanosecondType>(array, 1e9),
        _ => return nested_cells(array),
    })
}

fn nested_cells(array: &dyn Array) -> Result<Cells<'_>, DataType> {
    match array.data_type() {
        DataType::Struct(fields) => {
            let mut members = Vec::new();
            for (field, column) in fields.iter().zip(array.as_struct().columns()) {
                members.push((field.name().as_str(), cells(column)?));
            }
            Ok(Box::new(move |row| {
                Cell::Members(members.iter().map(|(name, cells)| (Cow::Borrowed(*name), cells(row))).collect())
            }))
        }
        DataType::Map(..) => {
            let maps = array.as_map();
            let (keys, values) = (cells(maps.keys())?, cells(maps.values())?);
            Ok(Box::new(move |row| {
                let entries = between(maps.value_offsets(), row);
                Cell::Members(entries.map(|entry| (keys(entry).to_name().into(), values(entry))).collect())
            }))
        }
        DataType::List(_) => {
            let array = array.as_list::<i32>();
            lists(array.values(), |row| between(array.value_offsets(), row))
        }
        DataType::LargeList(_) => {
            let array = array.as_list::<i64>();
            lists(array.values(), |row| between(array.value_offsets(), row))
        }
        DataType::FixedSizeList(..) => {
            let array = array.as_fixed_size_list();
            let length = array.value_length() as usize;
            lists(array.values(), move |row| row * length..(row + 1) * length)
        }
        DataType::Dictionary(..) => downcast_dictionary_array!(
            array => {
                let (keys, values) = (array.keys(), cells(array.values())?);
                Ok(Box::new(move |row| values(keys.value(row).as_usize())))
            },
            other => Err(other.clone())
        ),
        DataType::RunEndEncoded(..) => downcast_run_array!(
            array => {
                let values = cells(array.values())?;
                Ok(Box::new(move |row| values(array.get_physical_index(row))))
            },
            other => Err(other.clone())
        ),
        other => Err(other.clone()),
    }
}

fn each<'a, A>(array: &'a A, read: impl Fn(&'a A, usize) -> Cell<'a> + 'a) -> Cells<'a> {
    Box::new(move |row| read(array, row))
}

fn primitives<'a, T: ArrowPrimitiveType>(array: &'a dyn Array, read: impl Fn(T::Native) -> Cell<'a> + 'a) -> Cells<'a> {
    each(array.as_primitive::<T>(), move |values, row| read(values.value(row)))
}

fn integers<T: ArrowPrimitiveType<Native: Into<i64>>>(array: &dyn Array) -> Cells<'_> {
    primitives::<T>(array, |number| Cell::Plain(Value::Int(number.into())))
}

/// By way of its digits, so that 0.1 equals the 0.1 in a spec.
fn widened(number: f32) -> Value {
    if number.fract() == 0.0 { f64::from(number).into() } else { number.to_string().parse::<f64>().ok().into() }
}

fn decimals<T: DecimalType>(array: &dyn Array) -> Cells<'_> {
    each(array.as_primitive::<T>(), |numbers, row| Cell::Decimal(numbers.value_as_string(row)))
}

/// Older writers do not mark their text as such.
fn blob(bytes: &[u8]) -> Cell<'_> {
    Cell::Text(str::from_utf8(bytes).map_or_else(|_| format!("0x{}", hexadecimal(bytes)).into(), Cow::Borrowed))
}

fn uuid(bytes: &[u8]) -> Cell<'_> {
    Cell::Text([0..4, 4..6, 6..8, 8..10, 10..16].map(|group| hexadecimal(&bytes[group])).join("-").into())
}

fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// One with a zone counts from midnight in UTC, whatever the zone is.
fn timestamps<T: ArrowTimestampType>(array: &dyn Array, has_zone: bool) -> Cells<'_> {
    let zone = if has_zone { "Z" } else { "" };
    primitives::<T>(array, move |count| shown(as_datetime::<T>(count).map(|moment| format!("{moment:?}{zone}"))))
}

fn times_of_day<T: ArrowPrimitiveType<Native: Into<i64>>>(array: &dyn Array) -> Cells<'_> {
    primitives::<T>(array, |count| shown(as_time::<T>(count.into())))
}

fn durations<T: ArrowPrimitiveType<Native = i64>>(array: &dyn Array, per_second: f64) -> Cells<'_> {
    primitives::<T>(array, move |count| Cell::Plain((count as f64 / per_second).into()))
}

fn shown<'a>(moment: Option<impl ToString>) -> Cell<'a> {
    moment.map_or(Cell::OutOfRange, |moment| Cell::Text(moment.to_string().into()))
}

fn lists<'a>(items: &'a dyn Array, range: impl Fn(usize) -> Range<usize> + 'a) -> Result<Cells<'a>, DataType> {
    let items = cells(items)?;
    Ok(Box::new(move |row| Cell::List(range(row).map(&items).collect())))
}

fn between<O: ArrowNativeType>(offsets: &[O], row: usize) -> Range<usize> {
    offsets[row].as_usize()..offsets[row + 1].as_usize()
}
