/** Go's `net/url` splits a URL and normalizes almost nothing, so JavaScript's `URL` will not do. */
import { abridged, fail } from '../errors.js';
import { escapeUrl, unescapeUrl } from '../go/url-escape.js';
import { spend } from '../limits.js';
import { dict, type GoMap, typeOf } from '../values.js';
import { DICT, fn, type Functions } from './signature.js';

type Url = Record<
  'scheme' | 'opaque' | 'userinfo' | 'host' | 'path' | 'query' | 'fragment',
  string
>;

const PARTS = /^(?:([a-z][a-z\d+.-]*):)?([^?#]*)(?:\?([^#]*))?(?:#([^]*))?$/i;

export const URLS: Functions = {
  urlParse: fn(['string'], (text) => {
    const url = parse(text);
    const hostname = url.host.replace(/:\d*$/, '').replace(/^\[([^]*)\]$/, '$1');
    return dict(Object.entries({ ...url, hostname }));
  }),
  urlJoin: fn([DICT], join),
};

function invalid(what: string, text: string): never {
  fail(`unable to parse url: invalid ${what} in "${abridged(text)}"`);
}

function parse(text: string): Url {
  spend(20);
  if (/^[^#]*?[^ -~\u0080-\uffff]/.test(text)) invalid('control character', text);
  const [, scheme = '', rest = '', query = '', fragment = ''] = PARTS.exec(text) ?? [];
  const url = { scheme: scheme.toLowerCase(), query, fragment: unescapeUrl(fragment) };
  const absent = { opaque: '', userinfo: '', host: '', path: '' };
  if (scheme && !rest.startsWith('/')) return { ...absent, ...url, opaque: rest };
  if (/^[^/]*:/.test(rest)) invalid('scheme', text);
  const hasAuthority = rest.startsWith('//') && (scheme || !rest.startsWith('///'));
  const [, authority = '', path = rest] = (hasAuthority && /^..([^/]*)([^]*)/.exec(rest)) || [];
  const at = authority.lastIndexOf('@');
  return {
    ...absent,
    ...url,
    userinfo: parseUserinfo(authority.slice(0, Math.max(0, at))),
    host: parseHost(authority.slice(at + 1)),
    path: unescapeUrl(path),
  };
}

/** Sprig gives it back escaped. */
function parseUserinfo(text: string): string {
  if (/[^\w.:~!$&'()*+,;=%@-]/.test(text)) invalid('userinfo', text);
  const colon = text.indexOf(':');
  const parts = colon < 0 ? [text] : [text.slice(0, colon), text.slice(colon + 1)];
  return parts.map((part) => escapeUrl(unescapeUrl(part), 'user')).join(':');
}

function parseHost(text: string): string {
  const [, address, zone = ''] = /^\[([^[%]*)(%25[^[]+)?\](?::\d*)?$/.exec(text) ?? [];
  if (text.includes('[') && (address === undefined || !isIpv6(address))) invalid('address', text);
  if (address === undefined && text.includes(':') && !/:\d*$/.test(text)) invalid('port', text);
  // Outside the zone of an address, only `%` and bytes above ASCII may be escaped.
  if (!zone && /%(?!25)[0-7]/.test(text)) invalid('escape', text);
  if (/[^\w.~!$&'()*+,;=:[\]<>"%\u0080-\uffff-]/.test(text)) invalid('host', text);
  return unescapeUrl(text);
}

const isIpv6 = (address: string): boolean =>
  /^[\da-f:.]+$/i.test(address) && URL.canParse(`http://[${address}]`);

function join({ entries }: GoMap): string {
  const part = (name: keyof Url): string => {
    const value = entries.has(name) ? (entries.get(name) ?? null) : '';
    return typeof value === 'string'
      ? value
      : fail(`${name} must be a string, not ${typeOf(value)}`);
  };
  const [scheme, opaque, host] = [part('scheme'), part('opaque'), part('host')];
  const [query, fragment] = [part('query'), part('fragment')];
  const path = part('path') === '*' ? '*' : escapeUrl(part('path'), 'path');
  const userinfo = part('userinfo') && parse(`proto://${part('userinfo')}@host`).userinfo;
  const hasUser = userinfo || part('userinfo').startsWith('@');
  const authority = (hasUser ? `${userinfo}@` : '') + escapeUrl(host, 'host');
  const start = authority || (scheme && path) ? `//${authority}` : '';
  let separator = host && /^[^/]/.test(path) ? '/' : '';
  // Otherwise the path's first segment would be read as a scheme.
  if (!scheme && !start && /^[^/]*:/.test(path)) separator = './';
  return [
    scheme && `${scheme}:`,
    opaque || start + separator + path,
    query && `?${query}`,
    fragment && `#${escapeUrl(fragment, 'fragment')}`,
  ].join('');
}
