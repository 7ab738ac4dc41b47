/**
 * The grammar of generated expressions. `<type>` stands for an operand of that type. Every function
 * that can be previewed is here, apart from `call` and `fail`, which always fail.
 */

const lines = (text: string) => text.trim().split(/\s*[\n¦]\s*/);

export const LEAVES = {
  string: lines(String.raw`
    .Environment ¦ .Namespace ¦ .Workload ¦ .Workspace ¦ .ClusterType ¦ .DeploymentTargetName
    .ConfigData.GREETING ¦ .ConfigData.REPLICAS ¦ .ConfigData.OWNER ¦ .Labels.workload
    "" ¦ "a" ¦ "web" ¦ "Hello, World" ¦ "HTTPServer2go" ¦ "first_name-x y" ¦ "  padded\t" ¦ "a,b,,c"
    "yes" ¦ "1.10" ¦ "007" ¦ "-12" ¦ "it's <b>&\"q\"" ¦ "two\nlines\n" ¦ "k: v # c" ¦ "naïve 世界 🙂"
    "\x41\101\u00e9" ¦ "/srv/../app//x.tar.gz" ¦ ${'`raw\\n`'}`),
  int: lines(
    `0 ¦ 1 ¦ 2 ¦ 3 ¦ 7 ¦ -1 ¦ -20 ¦ 0x1F ¦ 0o17 ¦ 0b101 ¦ 1_000 ¦ 'a' ¦ 9223372036854775807`,
  ),
  count: lines(`0 ¦ 1 ¦ 2 ¦ 3 ¦ 5 ¦ 9`),
  int64: lines(`(int64 5) ¦ (add1 .ConfigData.REPLICAS)`),
  float: lines(`0.5 ¦ 2.5 ¦ -1.25 ¦ 1e6 ¦ 1e-7 ¦ 3.14159 ¦ 100.0 ¦ 0x1p-2`),
  bool: lines(`true ¦ false`),
  list: lines(`list ¦ .ConfigData.PORTS ¦ .ConfigData.USERS ¦ (list "b" 1 "a" nil 1)`),
  dict: lines(`dict ¦ (dict "a" 1 "b" (dict "c" "d")) ¦ (pick .ConfigData "GREETING" "PORTS")`),
  any: lines(`
    .ConfigData.SETTINGS ¦ .ConfigData.SETTINGS.limits ¦ .ConfigData.MISSING ¦ .ConfigData.EXTRA
    .ConfigData.MISSING.deeper ¦ .Labels ¦ .Manifests ¦ .Manifests.path ¦ .Labels.missing`),
  version: lines(`"1.2.3" ¦ "v1.10" ¦ "2.0.0-rc.1" ¦ "2.0.0-rc.10+build" ¦ "0.4.1"`),
  constraint: lines(
    `">=1.2" ¦ "^1.0.0" ¦ "~1.2.x" ¦ "<2" ¦ ">1.0.0-0, !=1.2.3" ¦ "0.1 - 1.5 || 2.x"`,
  ),
  regex: lines(
    String.raw`"[a-z]+" ¦ "(?i)(h)(\\w)" ¦ "\\s*" ¦ "^.|.$" ¦ "(?P<x>[,-])" ¦ "\\pL\\b"`,
  ),
  format: lines(`
    "%v" ¦ "%s" ¦ "%d" ¦ "%q" ¦ "%T" ¦ "%t" ¦ "%x" ¦ "%#v" ¦ "%+v" ¦ "%05d" ¦ "%-8v|" ¦ "%8.2f"
    "%.3s" ¦ "%e" ¦ "%g" ¦ "%c%%" ¦ "%[1]v%[1]v" ¦ "%v %v" ¦ "none"`),
  key: lines(`"a" ¦ "b" ¦ "a2" ¦ "a10" ¦ "on" ¦ "x y" ¦ "GREETING" ¦ "__proto__"`),
};

export type Type = keyof typeof LEAVES;

const each = (names: string, operands: string) =>
  names.split(/\s+/).map((name) => `${name} ${operands}`);

export const CALLS: Partial<Record<Type, string[]>> = {
  string: [
    ...each(
      `upper lower title untitle swapcase camelcase snakecase kebabcase trim nospace initials b64enc
      b32enc sha1sum sha256sum adler32sum base dir clean ext unquote`,
      '<string>',
    ),
    ...each(
      `toString toYaml stringify hash toJson toPrettyJson typeOf kindOf quote squote print println
      html js urlquery`,
      '<any>',
    ),
    ...each('trimAll trimall trimPrefix trimSuffix default regexFind', '"a" <string>'),
    ...each('repeat indent nindent wrap', '<count> <string>'),
    ...each('regexReplaceAll regexReplaceAllLiteral', '<regex> <string> "[$1$x]"'),
    ...each('print cat quote', '<any> <any> <any>'),
    ...lines(`
      hello ¦ printf <format> <any> ¦ printf "%s-%d" <string> <int> ¦ printf "%*d" <count> <int>
      replace "a" <string> <string> ¦ plural "one" "many" <int> ¦ join <string> <list>
      trunc <count> (b64enc <string>) ¦ substr 0 <count> .Namespace ¦ b64dec (b64enc <string>)
      abbrev <count> (sha1sum <string>) ¦ abbrevboth <count> 12 (sha1sum <string>)
      b32dec (b32enc <string>) ¦ wrapWith <count> "|" .Namespace ¦ regexFind <regex> <string>
      ternary <string> <string> <bool> ¦ index .Labels <key> ¦ (semver <version>).Original
      urlJoin (urlParse "https://me:p%40ss@example.com:8443/a b?x=1#top")
      decryptAES "key" "" ¦ derivePassword 1 "none" "p" "u" "s"`),
  ],
  int: lines(`len <string> ¦ len <list> ¦ len <dict> ¦ int <any> ¦ atoi <string>`),
  int64: [
    ...each('add sub mul max min biggest', '<any> <int>'),
    ...each('div mod', '<int> 7'),
    ...each('add1 int64 toDecimal', '<any>'),
    '(semver <version>).Minor',
  ],
  float: [...each('float64 ceil floor', '<float>'), 'float64 <string>', 'round <float> <count>'],
  bool: [
    ...each('eq ne lt le gt ge contains hasPrefix hasSuffix', '<string> <string>'),
    ...each('eq lt ge', '<int> <int64>'),
    ...each('and or', '<bool> <bool>'),
    ...each('not empty', '<any>'),
    ...each('typeIs typeIsLike kindIs', '"string" <any>'),
    ...lines(`
      eq <int> <int> <int> ¦ gt <float> <float> ¦ has <any> <list> ¦ hasKey <dict> <key>
      deepEqual <any> <any> ¦ isAbs <string> ¦ regexMatch <regex> <string>
      semverCompare <constraint> <version> ¦ (semver <version>).LessThan (semver <version>)`),
  ],
  list: [
    ...each('list tuple', '<any> <any>'),
    ...each('append push prepend without', '<list> <any>'),
    ...each('rest initial reverse compact uniq toStrings sortAlpha', '<list>'),
    ...each('regexFindAll regexSplit', '<regex> <string> -1'),
    ...lines(`
      concat <list> <list> ¦ until <count> ¦ untilStep 9 <count> -2 ¦ splitList "," <string>
      slice (list 1 2 <any>) 1 ¦ sortAlpha (keys <dict>) ¦ sortAlpha (values <dict>)
      pluck <key> <dict> <dict>`),
  ],
  dict: [
    // A copy is changed, so that no map comes to contain itself.
    ...each('merge mergeOverwrite', '(deepCopy <dict>) (dict "b" (dict "e" <int>) "z" <string>)'),
    ...each('pick omit unset', '(deepCopy <dict>) <key>'),
    ...lines(`dict <key> <any> <key> <any> ¦ set (deepCopy <dict>) <key> <any>`),
  ],
  any: [
    ...each('and or default coalesce', '<any> <any>'),
    ...each('first last', '<list>'),
    ...lines(`
      index <dict> <key> ¦ index .ConfigData.PORTS 0 ¦ index .ConfigData "SETTINGS" "limits"
      index "abc" 1 ¦ split "," <string> ¦ splitn "," 2 <string> ¦ semver <version> ¦ (dict "a" <any>).a`),
  ],
};

/** Each of these makes the scheduler fail, whether it is parsed or run. */
export const MISTAKES = lines(`
  {{ .Enviroment }} ¦ {{ toYAML .ConfigData }} ¦ {{ get .ConfigData "GREETING" }} ¦ {{ if true }}
  {{ fail "not for this cluster" }} ¦ {{ upper .ConfigData.MISSING }} ¦ {{ $undeclared }}
  {{ repeat (add 1 1) "x" }} ¦ {{ hasKey .ConfigData.SETTINGS "limits" }} ¦ {{ div 1 0 }}
  {{ eq .ConfigData.REPLICAS 3 }} ¦ {{ index .ConfigData.PORTS 99 }} ¦ {{ template "absent" }}
  {{ range .Environment }}{{ end }} ¦ {{ call .Workload }} ¦ {{ "{{" }}`);
