//! Finds and calls the template functions of Go, Sprig and Helm.
//!
//! None of them reads the environment, the network or a file outside the chart.

mod call;
mod dicts;
mod encoding;
mod files;
mod function;
mod lists;
mod logic;
mod numbers;
mod patterns;
mod set;
mod strings;
pub mod version;

use std::sync::LazyLock;

pub use call::{Call, ChartFile, Host, Observations, Switch, Written};
pub use files::{file_entries, is_method, method};
pub use function::{Function, Parameter};
pub use set::FunctionSet;

use super::failure::Outcome;
use super::value::{Data, Value};

/// A group runs the call if it has a function of that name, and gives `None` otherwise.
type FunctionGroup = for<'c, 'a> fn(&mut Call<'c, 'a>) -> Outcome<Option<Value<'a>>>;

/// The functions of these groups accept unknown arguments, and work out what follows from them.
const GROUPS_TAKING_UNKNOWNS: [FunctionGroup; 6] = [
    logic::call,
    strings::layout,
    dicts::call,
    lists::structure,
    encoding::encode,
    patterns::replace_nothing,
];
/// The functions of these groups give an unknown result if any argument is unknown.
const GROUPS_NEEDING_KNOWNS: [FunctionGroup; 6] = [
    strings::call,
    numbers::call,
    lists::search,
    encoding::decode,
    patterns::call,
    version::call,
];

impl FunctionSet {
    /// Gives the functions of Go's `text/template` and of Sprig, on which each tool builds.
    pub fn sprig() -> FunctionSet {
        FunctionSet::default().with(SPRIG)
    }

    pub fn helm() -> &'static FunctionSet {
        static SET: LazyLock<FunctionSet> = LazyLock::new(|| {
            FunctionSet::sprig()
                .without(&["env", "expandenv"])
                .with(HELM)
        });
        &SET
    }

    /// Gives the functions of an Argo CD ApplicationSet's templates.
    pub fn argo_cd() -> &'static FunctionSet {
        static SET: LazyLock<FunctionSet> = LazyLock::new(|| {
            FunctionSet::sprig()
                .without(&["env", "expandenv", "getHostByName"])
                .with(ARGO_CD)
        });
        &SET
    }
}

const fn grouped(name: &'static str) -> Function {
    Function::new(name, &[], call)
        .variadic(Parameter::Any)
        .taking_unknowns()
}

const SPRIG: &[Function] = &[
    grouped("hello"),
    grouped("ago"),
    grouped("date"),
    grouped("date_in_zone"),
    grouped("date_modify"),
    grouped("dateInZone"),
    grouped("dateModify"),
    grouped("duration"),
    grouped("durationRound"),
    grouped("htmlDate"),
    grouped("htmlDateInZone"),
    grouped("must_date_modify"),
    grouped("mustDateModify"),
    grouped("mustToDate"),
    grouped("now"),
    grouped("toDate"),
    grouped("unixEpoch"),
    grouped("abbrev"),
    grouped("abbrevboth"),
    grouped("trunc"),
    grouped("trim"),
    grouped("upper"),
    grouped("lower"),
    grouped("title"),
    grouped("untitle"),
    grouped("substr"),
    grouped("repeat"),
    grouped("trimall"),
    grouped("trimAll"),
    grouped("trimSuffix"),
    grouped("trimPrefix"),
    grouped("nospace"),
    grouped("initials"),
    grouped("randAlphaNum"),
    grouped("randAlpha"),
    grouped("randAscii"),
    grouped("randNumeric"),
    grouped("swapcase"),
    grouped("shuffle"),
    grouped("snakecase"),
    grouped("camelcase"),
    grouped("kebabcase"),
    grouped("wrap"),
    grouped("wrapWith"),
    grouped("contains"),
    grouped("hasPrefix"),
    grouped("hasSuffix"),
    grouped("quote"),
    grouped("squote"),
    grouped("cat"),
    grouped("indent"),
    grouped("nindent"),
    grouped("replace"),
    grouped("plural"),
    grouped("sha1sum"),
    grouped("sha256sum"),
    grouped("sha512sum"),
    grouped("adler32sum"),
    grouped("toString"),
    grouped("atoi"),
    grouped("int64"),
    grouped("int"),
    grouped("float64"),
    grouped("seq"),
    grouped("toDecimal"),
    grouped("split"),
    grouped("splitList"),
    grouped("splitn"),
    grouped("toStrings"),
    grouped("until"),
    grouped("untilStep"),
    grouped("add1"),
    grouped("add"),
    grouped("sub"),
    grouped("div"),
    grouped("mod"),
    grouped("mul"),
    grouped("randInt"),
    grouped("add1f"),
    grouped("addf"),
    grouped("subf"),
    grouped("divf"),
    grouped("mulf"),
    grouped("biggest"),
    grouped("max"),
    grouped("min"),
    grouped("maxf"),
    grouped("minf"),
    grouped("ceil"),
    grouped("floor"),
    grouped("round"),
    grouped("join"),
    grouped("sortAlpha"),
    grouped("default"),
    grouped("empty"),
    grouped("coalesce"),
    grouped("all"),
    grouped("any"),
    grouped("compact"),
    grouped("mustCompact"),
    grouped("fromJson"),
    grouped("toJson"),
    grouped("toPrettyJson"),
    grouped("toRawJson"),
    grouped("mustFromJson"),
    grouped("mustToJson"),
    grouped("mustToPrettyJson"),
    grouped("mustToRawJson"),
    grouped("ternary"),
    grouped("deepCopy"),
    grouped("mustDeepCopy"),
    grouped("typeOf"),
    grouped("typeIs"),
    grouped("typeIsLike"),
    grouped("kindOf"),
    grouped("kindIs"),
    grouped("deepEqual"),
    grouped("env"),
    grouped("expandenv"),
    grouped("getHostByName"),
    grouped("base"),
    grouped("dir"),
    grouped("clean"),
    grouped("ext"),
    grouped("isAbs"),
    grouped("osBase"),
    grouped("osClean"),
    grouped("osDir"),
    grouped("osExt"),
    grouped("osIsAbs"),
    grouped("b64enc"),
    grouped("b64dec"),
    grouped("b32enc"),
    grouped("b32dec"),
    grouped("tuple"),
    grouped("list"),
    grouped("dict"),
    grouped("get"),
    grouped("set"),
    grouped("unset"),
    grouped("hasKey"),
    grouped("pluck"),
    grouped("keys"),
    grouped("pick"),
    grouped("omit"),
    grouped("merge"),
    grouped("mergeOverwrite"),
    grouped("mustMerge"),
    grouped("mustMergeOverwrite"),
    grouped("values"),
    grouped("append"),
    grouped("push"),
    grouped("mustAppend"),
    grouped("mustPush"),
    grouped("prepend"),
    grouped("mustPrepend"),
    grouped("first"),
    grouped("mustFirst"),
    grouped("rest"),
    grouped("mustRest"),
    grouped("last"),
    grouped("mustLast"),
    grouped("initial"),
    grouped("mustInitial"),
    grouped("reverse"),
    grouped("mustReverse"),
    grouped("uniq"),
    grouped("mustUniq"),
    grouped("without"),
    grouped("mustWithout"),
    grouped("has"),
    grouped("mustHas"),
    grouped("slice"),
    grouped("mustSlice"),
    grouped("concat"),
    grouped("dig"),
    grouped("chunk"),
    grouped("mustChunk"),
    grouped("bcrypt"),
    grouped("htpasswd"),
    grouped("genPrivateKey"),
    grouped("derivePassword"),
    grouped("buildCustomCert"),
    grouped("genCA"),
    grouped("genCAWithKey"),
    grouped("genSelfSignedCert"),
    grouped("genSelfSignedCertWithKey"),
    grouped("genSignedCert"),
    grouped("genSignedCertWithKey"),
    grouped("encryptAES"),
    grouped("decryptAES"),
    grouped("randBytes"),
    grouped("uuidv4"),
    grouped("semver"),
    grouped("semverCompare"),
    grouped("fail"),
    grouped("regexMatch"),
    grouped("mustRegexMatch"),
    grouped("regexFindAll"),
    grouped("mustRegexFindAll"),
    grouped("regexFind"),
    grouped("mustRegexFind"),
    grouped("regexReplaceAll"),
    grouped("mustRegexReplaceAll"),
    grouped("regexReplaceAllLiteral"),
    grouped("mustRegexReplaceAllLiteral"),
    grouped("regexSplit"),
    grouped("mustRegexSplit"),
    grouped("regexQuoteMeta"),
    grouped("urlParse"),
    grouped("urlJoin"),
    grouped("and"),
    grouped("or"),
    grouped("not"),
    grouped("len"),
    grouped("index"),
    grouped("call"),
    grouped("print"),
    grouped("printf"),
    grouped("println"),
    grouped("html"),
    grouped("js"),
    grouped("urlquery"),
    grouped("eq"),
    grouped("ne"),
    grouped("lt"),
    grouped("le"),
    grouped("gt"),
    grouped("ge"),
];
const HELM: &[Function] = &[
    grouped("toToml"),
    grouped("mustToToml"),
    grouped("fromToml"),
    grouped("toYaml"),
    grouped("mustToYaml"),
    grouped("toYamlPretty"),
    grouped("fromYaml"),
    grouped("fromYamlArray"),
    grouped("fromJsonArray"),
    grouped("include"),
    grouped("tpl"),
    grouped("required"),
    grouped("lookup"),
];
const ARGO_CD: &[Function] = &[
    grouped("normalize"),
    grouped("slugify"),
    grouped("toYaml"),
    grouped("fromYaml"),
    grouped("fromYamlArray"),
    grouped("tpl"),
];

fn call<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    // A function such as `mustMerge` differs from `merge` only in how it fails. `mustFromJson` is
    // the exception, because Helm replaces Sprig's `fromJson` but not its `mustFromJson`.
    let plain = call
        .name
        .strip_prefix("must")
        .filter(|rest| rest.is_ascii() && !matches!(*rest, "" | "FromJson"));
    let plain = plain.map(|rest| rest[..1].to_lowercase() + &rest[1..]);
    let call = &mut Call {
        name: plain.as_deref().unwrap_or(call.name),
        observed: call.observed,
        ..*call
    };
    let is_unknown = |value: &Value| match value.data {
        Data::List(items) => items.iter().any(Value::is_unknown),
        _ => value.is_unknown(),
    };
    for group in GROUPS_TAKING_UNKNOWNS {
        if let Some(value) = group(call)? {
            return Ok(value);
        }
    }
    for group in GROUPS_NEEDING_KNOWNS
        .iter()
        .filter(|_| !call.arguments.iter().any(is_unknown))
    {
        if let Some(value) = group(call)? {
            return Ok(value);
        }
    }
    call.unknown()
}
