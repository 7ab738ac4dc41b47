/** These have their parameters, so that a call that Go would reject still fails. */
import { cannotPreview } from '../errors.js';
import { fn, type Functions, type GoFunction, type Parameter } from './signature.js';

const because = (reason: string, signatures: Record<string, Parameter[]>): Functions =>
  Object.fromEntries(
    Object.entries(signatures).map(([name, parameters]): [string, GoFunction] => [
      name,
      fn(parameters, () => cannotPreview(`${name} cannot be previewed: it ${reason}`)),
    ]),
  );

export const UNPREVIEWABLE: Functions = {
  ...because('works with the time', {
    now: [],
    ago: ['any'],
    date: ['string', 'any'],
    dateInZone: ['string', 'any', 'string'],
    date_in_zone: ['string', 'any', 'string'],
    dateModify: ['string', 'any'],
    date_modify: ['string', 'any'],
    htmlDate: ['any'],
    htmlDateInZone: ['any', 'string'],
    toDate: ['string', 'string'],
    unixEpoch: ['any'],
  }),
  ...because('gives a random result', {
    randAlpha: ['int'],
    randAlphaNum: ['int'],
    randAscii: ['int'],
    randNumeric: ['int'],
    shuffle: ['string'],
    uuidv4: [],
    encryptAES: ['string', 'string'],
  }),
  ...because('makes a key or a certificate', {
    genPrivateKey: ['string'],
    genCA: ['string', 'int'],
    genSelfSignedCert: ['string', 'any', 'any', 'int'],
    genSignedCert: ['string', 'any', 'any', 'int', 'any'],
    buildCustomCert: ['string', 'string'],
  }),
};

export const READS_POD: Functions = {
  ...because("reads the scheduler's environment", { env: ['string'], expandenv: ['string'] }),
  ...because("asks the scheduler's DNS server", { getHostByName: ['string'] }),
};
