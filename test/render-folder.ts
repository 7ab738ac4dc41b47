import { readFolder, renderFile, type TemplateValues } from '../constructs/templates.js';

/** A folder under `templates/` as it lands in a repository, by path inside it. */
export const renderFolder = (folder: string, values: TemplateValues) =>
  Object.fromEntries(
    Object.keys(readFolder(folder)).map((file) => [file, renderFile(`${folder}/${file}`, values)]),
  );
